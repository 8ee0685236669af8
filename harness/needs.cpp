#include "needs.hpp"

#include <cstdlib>
#include <iostream>
#include <map>

namespace harness {
namespace {

std::map<std::string, Needs>& declarations() {
    static std::map<std::string, Needs> by_case;
    return by_case;
}

std::string chosen_filter;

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

void choose_cases(const std::string& filter) { chosen_filter = ':' + filter; }

bool is_chosen(const std::string& topic) {
    return chosen_filter.empty() || chosen_filter.find(':' + topic + '.') != std::string::npos;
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
