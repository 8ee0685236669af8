// The lines of a saved program. A line is a word, then fields of the form name=value in any order. One list
// of fields serves both directions, and a field that has its default is left out.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <sstream>

#include "words.hpp"

namespace explore {

using harness::Names;

// These throw invalid_argument, as the reader does.
std::int64_t number_in(const std::string& word, std::size_t most_digits = 8);
int place_of(const std::string& word, const Names& names);

Names pieces_of(const std::string& word, char separator);

struct FieldWriter {
    std::ostringstream text;

    void number(const char* name, std::int64_t value) {
        if (value != 0) {
            text << ' ' << name << '=' << value;
        }
    }

    template <typename Choice>
    void choice(const char* name, Choice value, const Names& names) {
        if (static_cast<int>(value) != 0) {
            text << ' ' << name << '=' << names[static_cast<int>(value)];
        }
    }

    template <typename Choice>
    void choices(const char* name, const std::vector<Choice>& values, const Names& names) {
        for (const Choice& value : values) {
            (&value == values.data() ? text << ' ' << name << '=' : text << ',')
                << names[static_cast<int>(value)];
        }
    }

    template <typename Wrappings>
    void layout(const char* name, int count, const Wrappings& wrappings, const Names& constructors) {
        if (count != 1 || !wrappings.empty()) {
            text << ' ' << name << '=' << count;
        }
        for (const auto& [constructor, a, b, c] : wrappings) {
            text << '/' << constructors[static_cast<int>(constructor)] << ',' << a << ',' << b << ',' << c;
        }
    }
};

class FieldReader {
public:
    explicit FieldReader(std::istream& words);

    template <typename Number>
    void number(const char* name, Number& value) {
        const auto field = unread_.extract(name);
        value = static_cast<Number>(field ? number_in(field.mapped(), sizeof value > 4 ? 13 : 8) : 0);
    }

    template <typename Choice>
    void choice(const char* name, Choice& value, const Names& names) {
        const auto field = unread_.extract(name);
        value = static_cast<Choice>(field ? place_of(field.mapped(), names) : 0);
    }

    template <typename Choice>
    void choices(const char* name, std::vector<Choice>& values, const Names& names) {
        const auto field = unread_.extract(name);
        for (const std::string& word : field ? pieces_of(field.mapped(), ',') : Names()) {
            values.push_back(static_cast<Choice>(place_of(word, names)));
        }
    }

    template <typename Wrapping>
    void layout(const char* name, int& count, std::vector<Wrapping>& wrappings, const Names& constructors) {
        const auto field = unread_.extract(name);
        const auto integer = [](const std::string& word) { return static_cast<int>(number_in(word)); };
        const Names pieces = pieces_of(field ? field.mapped() : "1", '/');
        count = integer(pieces[0]);
        for (auto piece = pieces.begin() + 1; piece != pieces.end(); ++piece) {
            Names parts = pieces_of(*piece, ',');
            parts.resize(4, "0");
            wrappings.push_back(
                {static_cast<decltype(Wrapping::constructor)>(place_of(parts[0], constructors)),
                 integer(parts[1]), integer(parts[2]), integer(parts[3])});
        }
    }

    void finish() const;

private:
    std::map<std::string, std::string> unread_;
};

// The first word of a saved program, in lower case, which tells its kind.
std::string heading_of(const std::string& text);

// Checks the heading and the format, and calls `take` for each line, the heading's too.
void read_lines(const std::string& text, const std::string& heading, int format,
                const std::function<void(const std::string& word, FieldReader&)>& take);

}  // namespace explore
