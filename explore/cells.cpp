#include "cells.hpp"

#include <algorithm>

#include "lifetime.hpp"

namespace explore {

using harness::is_transcribing, harness::text, harness::write_call;

std::string c_name_of(const ElementType& type) {
    if (!is_transcribing()) {
        return "";
    }
    std::string name = "cell_" + type.name;
    const char* const first = type.has_second() ? ".first" : "";
    harness::define(
        text("typedef ", type.in_c, ' ', name, ";\nstatic int differ_", name, '(', name, " one, ", name,
             " other) { return ",
             type.has_second() ? "one.first != other.first || one.second != other.second" : "one != other",
             "; }\nstatic void expect_", name, "(const char* what, int first, int count, const ", name,
             "* found, const ", name,
             "* wanted) {\n    for (int i = 0; i < count && !wrong; ++i)\n        if (differ_", name,
             "(found[i], wanted[i])) wrong = printf(\"WRONG: rank %d has %.20Lg in cell %d of %s, not "
             "%.20Lg\\n\",\n"
             "            rank, (long double)found[i]",
             first, ", first + i, what, (long double)wanted[i]", first, ") > 0;\n}\n"));
    return name;
}

namespace {

std::string array_of(const ElementType& type, const Certain& values) {
    const auto digits = [&](const std::optional<Value>& value) { return literal(type, *value); };
    return text('(', c_name_of(type), "[])", harness::braced(values, digits));
}

}  // namespace

void Cells::store(int from, const std::vector<Value>& values) const {
    if (!is_transcribing()) {
        char* place = at(from).value;
        for (const Value value : values) {
            type.store(place, value);
            place += type.extent;
        }
    } else if (!values.empty()) {
        write_call("memcpy", {at(from).in_c, '(' + array_of(type, {values.begin(), values.end()}) + ')',
                              text(values.size(), " * sizeof *", base.in_c)});
    }
}

void Cells::fill(int from, int end, Value value) const {
    if (!is_transcribing()) {
        char* const last = at(end).value;
        for (char* place = at(from).value; place < last; place += type.extent) {
            type.store(place, value);
        }
        return;
    }
    harness::write_statement(text("for (int i = ", first + from, "; i < ", first + end, "; ++i) ", base.in_c,
                                  "[i] = ", type.has_second() ? text('(', c_name_of(type), ')') : "",
                                  literal(type, value), ';'));
}

std::string Cells::difference(int from, const Certain& wanted, const char* what) const {
    for (auto start = wanted.begin(); start != wanted.end();) {
        const auto end = std::find(start, wanted.end(), std::nullopt);
        int cell = from + static_cast<int>(start - wanted.begin());
        if (is_transcribing() && start != end) {
            write_call(("expect_" + c_name_of(type)).c_str(),
                       {harness::quoted(what).in_c, text(cell), text(end - start), at(cell).in_c,
                        array_of(type, {start, end})});
        }
        for (const char* place = at(cell).value; start != end && !is_transcribing();
             ++start, ++cell, place += type.extent) {
            if (const Value found = type.load(place); found != **start) {
                return text("rank ", harness::world_rank(), " has ", literal(type, found), " in cell ", cell,
                            " of ", what, ", in place of ", literal(type, **start));
            }
        }
        start = end == wanted.end() ? end : end + 1;
    }
    return "";
}

// The allocator aligns to 16 bytes, and so do 16 cells. It leaves the pages of a long lead untouched.
Buffer::Buffer(const Window& window, const char* stem, int cells, int skipped, int on_page)
    : Cells{window.element()} {
    const int per_page = page / type.extent;
    const int alignment = on_page != 0 ? page : 16;
    first = 16 + skipped + (on_page != 0 ? per_page - (16 + skipped + on_page) % per_page : 0);
    if (is_transcribing()) {
        base.in_c = harness::declare(text("_Alignas(", alignment, ") ", c_name_of(type)), stem,
                                     text('[', first + cells + 16, ']'));
    } else {
        bytes_.reset(static_cast<char*>(std::calloc(first + cells + 16 + alignment, type.extent)));
        if (!bytes_) {
            harness::broken("no memory is left for a buffer");
        }
        base.value = bytes_.get() + -reinterpret_cast<std::uintptr_t>(bytes_.get()) % alignment;
    }
    fill(-guards, cells + guards, filler_of(window));
}

}  // namespace explore
