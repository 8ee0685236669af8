// What a window says about itself: attributes, group, name, info and error handler.
#include "epochs.hpp"

namespace harness {
namespace {

template <typename Value>
Value* attribute(MPI_Win window, int key) {
    Value* value = nullptr;
    int found = 0;
    CHECKED(MPI_Win_get_attr(window, key, &value, &found));
    return found != 0 ? value : nullptr;
}

template <typename Value>
void expect_attribute(MPI_Win window, int key, const char* name, const std::set<Value>& allowed) {
    const Value* value = attribute<Value>(window, key);
    EXPECT_TRUE(value != nullptr && allowed.count(*value) != 0)
        << finding_mark << name << " is " << (value != nullptr ? text(*value) : "missing") << ", not "
        << *allowed.begin();
}

std::string value_in(MPI_Info info, const char* key) {
    char value[MPI_MAX_INFO_VAL + 1] = {};
    int found = 0;
    CHECKED(MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found));
    return value;
}

TOPIC(WindowObject, all_flavors);

CASE_P(WindowObject, HasThePredefinedAttributes, pair_of_ranks()) {
    const bool dynamic = parameter() == Flavor::dynamic;
    const int unit = 4 + 8 * world_rank();
    const MPI_Aint bytes = MPI_Aint{120} * (1 + world_rank());
    const RawWindow window(world(), parameter(), {static_cast<std::size_t>(bytes), unit});
    const std::array flavors{MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_DYNAMIC,
                             MPI_WIN_FLAVOR_SHARED};

    if (attribute<void>(window, MPI_WIN_BASE) != (dynamic ? MPI_BOTTOM : window.base())) {
        fail("wrong data", "MPI_WIN_BASE is not the window's base", {{"problem", "wrong_base"}});
    }
    expect_attribute<MPI_Aint>(window, MPI_WIN_SIZE, "MPI_WIN_SIZE", {dynamic ? 0 : bytes});
    expect_attribute<int>(window, MPI_WIN_DISP_UNIT, "MPI_WIN_DISP_UNIT", {dynamic ? 1 : unit});
    expect_attribute<int>(window, MPI_WIN_CREATE_FLAVOR, "MPI_WIN_CREATE_FLAVOR",
                          {flavors.at(static_cast<int>(parameter()))});
    expect_attribute<int>(window, MPI_WIN_MODEL, "MPI_WIN_MODEL", {MPI_WIN_UNIFIED, MPI_WIN_SEPARATE});
}

CASE_P(WindowObject, CachesTheProgramsAttributes, pair_of_ranks()) {
    std::vector<void*> deleted;
    const auto on_delete = [](MPI_Win, int, void* value, void* list) -> int {
        static_cast<std::vector<void*>*>(list)->push_back(value);
        return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    int values[3] = {};
    CHECKED(MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &key, &deleted));
    {
        const RawWindow window(world(), parameter(), {8});
        EXPECT_EQ(attribute<int>(window, key), nullptr)
            << finding_mark << "a new window has the program's attribute";
        CHECKED(MPI_Win_set_attr(window, key, &values[0]));
        CHECKED(MPI_Win_set_attr(window, key, &values[1]));
        EXPECT_EQ(attribute<int>(window, key), &values[1])
            << finding_mark << "an attribute is not what was last set";
        CHECKED(MPI_Win_delete_attr(window, key));
        EXPECT_EQ(attribute<int>(window, key), nullptr)
            << finding_mark << "a deleted attribute is still there";
        CHECKED(MPI_Win_set_attr(window, key, &values[2]));
        CHECKED(MPI_Win_free_keyval(&key));
    }
    EXPECT_EQ(deleted, (std::vector<void*>{&values[0], &values[1], &values[2]}))
        << finding_mark
        << "the delete callback did not run once each for a replace, a delete and MPI_Win_free";
}

CASE_P(WindowObject, HasItsCommunicatorsGroup, pair_of_ranks()) {
    const Communicator reversed = world().split(0, -world_rank());
    const RawWindow window(reversed, parameter(), {8});
    MPI_Group group = MPI_GROUP_NULL;
    int likeness = MPI_UNEQUAL;
    CHECKED(MPI_Win_get_group(window, &group));
    CHECKED(MPI_Group_compare(group, Group(world(), {1, 0}), &likeness));
    EXPECT_EQ(likeness, MPI_IDENT) << finding_mark << "the window's group is not its communicator's";
    CHECKED(MPI_Group_free(&group));
#ifdef MPI_ABI_VERSION
    const MPI_Win converted = MPI_Win_fromint(MPI_Win_toint(window));
#else
    const MPI_Win converted = MPI_Win_f2c(MPI_Win_c2f(window));
#endif
    EXPECT_EQ(converted, MPI_Win{window}) << finding_mark << "a Fortran handle names another window";
}

CASE_P(WindowObject, KeepsItsName, pair_of_ranks()) {
    const RawWindow window(world(), parameter(), {8});
    for (const std::string& given :
         {std::string(MPI_MAX_OBJECT_NAME - 1, 'n'), text(" halo of rank ", world_rank())}) {
        char name[MPI_MAX_OBJECT_NAME] = {};
        int length = -1;
        CHECKED(MPI_Win_set_name(window, given.c_str()));
        CHECKED(MPI_Win_get_name(window, name, &length));
        EXPECT_TRUE(name == given && length == static_cast<int>(given.size()))
            << finding_mark << "the name '" << given << "' came back as '" << name << "', of length "
            << length;
    }
}

// A library may drop a hint, but may not invent a promise, and each true hint leaves the window working.
CASE_P(WindowObject, TakesHints, pair_of_ranks()) {
    const std::vector<std::pair<const char*, const char*>> hints{
        {"no_locks", "true"},  {"accumulate_ordering", "none"}, {"accumulate_ops", "same_op"},
        {"same_size", "true"}, {"same_disp_unit", "true"},      {"rmaguard_unknown", "x"}};
    const int other = world().next();
    for (const auto& [key, value] : hints) {
        const Window window(world(), parameter(), 1, Info(key, value));
        const Cell one = 1;
        window.store({41});
        CHECKED(MPI_Win_set_info(window, Info(key, value)));
        epoch_named("fence").run(window, [&] {
            CHECKED(MPI_Accumulate(&one, 1, MPI_INT, other, window.at(other), 1, MPI_INT, MPI_SUM, window));
        });
        expect_cells(window.local(), {42}, text("an accumulate with the hint ", key));

        MPI_Info used = MPI_INFO_NULL;
        CHECKED(MPI_Win_get_info(window, &used));
        EXPECT_TRUE(key == hints[0].first || value_in(used, "no_locks") != "true")
            << finding_mark << "MPI_Win_get_info says no_locks, which was never promised";
        EXPECT_TRUE(key == hints[1].first || value_in(used, "accumulate_ordering") != "none")
            << finding_mark << "MPI_Win_get_info gives up an ordering that was never given up";
        CHECKED(MPI_Info_free(&used));
    }
}

CASE_P(WindowObject, CallsItsErrorHandler, pair_of_ranks()) {
    static std::vector<std::pair<MPI_Win, int>> calls;
    calls.clear();
    const RawWindow window(world(), parameter(), {8});
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Errhandler installed = MPI_ERRHANDLER_NULL;
    struct Handler {
        static void note(MPI_Win* handle, int* code, ...) { calls.emplace_back(*handle, *code); }
    };
    CHECKED(MPI_Win_create_errhandler(Handler::note, &handler));
    CHECKED(MPI_Win_set_errhandler(window, handler));
    CHECKED(MPI_Win_get_errhandler(window, &installed));
    EXPECT_EQ(installed, handler) << finding_mark << "MPI_Win_get_errhandler gives another handler";
    CHECKED(MPI_Errhandler_free(&installed));
    CHECKED(MPI_Errhandler_free(&handler));

    CHECKED(MPI_Win_call_errhandler(window, MPI_ERR_RMA_SYNC));
    EXPECT_TRUE(calls.size() == 1 && calls[0].first == window &&
                class_of(calls[0].second) == MPI_ERR_RMA_SYNC)
        << finding_mark << "MPI_Win_call_errhandler did not call the handler once, with its window and code";
}

// A window does not take its communicator's handler, and needs that communicator no longer than its creation.
CASE(NewWindow, HasFatalErrorsAndOutlivesItsCommunicator, pair_of_ranks()) {
    require(Flavor::allocate);
    Cell* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    CHECKED(MPI_Win_allocate(64, sizeof(Cell), MPI_INFO_NULL, world().duplicate(), &base, &window));
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    CHECKED(MPI_Win_get_errhandler(window, &handler));
    EXPECT_EQ(handler, MPI_ERRORS_ARE_FATAL) << finding_mark << "errors on a new window are not fatal";
    CHECKED(MPI_Errhandler_free(&handler));

    const Cell sent = cell_of(world_rank(), 1, 0);
    CHECKED(MPI_Win_fence(0, window));
    CHECKED(MPI_Put(&sent, 1, MPI_INT, world().next(), 0, 1, MPI_INT, window));
    CHECKED(MPI_Win_fence(0, window));
    expect_cells({*base}, {cell_of(world().next(), 1, 0)}, "after the communicator was freed");
    CHECKED(MPI_Win_free(&window));
}

// MPI 3.1 names the class of this error. Later versions only call the query erroneous.
CASE(RequiredErrors, SharedQueryRefusesADynamicWindow, pair_of_ranks()) {
    const RawWindow window(world(), Flavor::dynamic, {8});
    MPI_Aint bytes = 0;
    int unit = 0;
    void* base = nullptr;
    const int code = RETURNED(MPI_Win_shared_query(window, 0, &bytes, &unit, &base));
    if (class_of(code) != MPI_ERR_RMA_FLAVOR) {
        hazard("error",
               text("MPI_Win_shared_query on a dynamic window gives ",
                    code == MPI_SUCCESS ? "MPI_SUCCESS" : error_text(code), ", not MPI_ERR_RMA_FLAVOR"),
               {{"in_call", "MPI_Win_shared_query"}, error_fact(code)});
    }
}

}  // namespace
}  // namespace harness
