#include "needs.hpp"

#include <cstdlib>
#include <iostream>
#include <map>

#include "journal.hpp"

namespace harness {
namespace {

std::map<std::string, Needs>& declarations() {
    static std::map<std::string, Needs> by_case;
    return by_case;
}

struct CaseOfTopic {
    Topic topic;
    const char* name;
    const char* file;
    testing::Test* (*make)();
};

std::vector<CaseOfTopic>& cases_of_topics() {
    static std::vector<CaseOfTopic> in_order;
    return in_order;
}

std::string folder_of(std::string file) {
    file.erase(file.rfind('/'));
    return file.substr(file.rfind('/') + 1);
}

}  // namespace

bool declare(const char* topic, const char* name, const Needs& needs) {
    return declarations().emplace(std::string(topic) + '.' + name, needs).second;
}

const Needs& needs_of(const testing::TestInfo& test) {
    const std::string name = test.name();
    const std::string key = std::string(test.test_suite_name()) + '.' + name.substr(0, name.find('/'));
    const auto found = declarations().find(key);
    if (found == declarations().end()) {
        std::cerr << key << " declares no needs: write it with CASE or CASE_P\n";
        std::exit(2);
    }
    return found->second;
}

bool add_to_topic(const Topic& topic, const char* name, const char* file, testing::Test* (*make)()) {
    cases_of_topics().push_back({topic, name, file, make});
    return true;
}

void register_topics(const std::string& filter) {
    const std::string chosen = ':' + filter;
    for (const CaseOfTopic& each : cases_of_topics()) {
        if (!filter.empty() && chosen.find(text(':', each.topic.name, '.')) == std::string::npos) {
            continue;
        }
        for (const auto& [name, parameter] : each.topic.parameters()) {
            testing::RegisterTest(each.topic.name, text(each.name, '/', name).c_str(), nullptr, nullptr,
                                  each.file, 0, [make = each.make, parameter = parameter] {
                                      current_parameter = parameter;
                                      return make();
                                  });
        }
    }
}

std::string name_of(const testing::TestInfo& test) {
    return folder_of(test.file()) + '/' + test.test_suite_name() + '.' + test.name();
}

void list_cases() {
    const testing::UnitTest& all = *testing::UnitTest::GetInstance();
    for (int topic = 0; topic < all.total_test_suite_count(); ++topic) {
        const testing::TestSuite& suite = *all.GetTestSuite(topic);
        for (int index = 0; index < suite.total_test_count(); ++index) {
            const testing::TestInfo& test = *suite.GetTestInfo(index);
            std::cout << name_of(test) << needs_of(test).text() << '\n';
        }
    }
}

}  // namespace harness
