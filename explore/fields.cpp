#include "fields.hpp"

#include <algorithm>
#include <stdexcept>

namespace explore {
namespace {

// In lower case, and without comments.
Names lines_of(const std::string& text) {
    Names lines = pieces_of(text.substr(text.rfind("\xef\xbb\xbf", 0) == 0 ? 3 : 0), '\n');
    for (std::string& line : lines) {
        line = line.substr(0, line.find('#'));
        std::transform(line.begin(), line.end(), line.begin(),
                       [](unsigned char letter) { return std::tolower(letter); });
    }
    return lines;
}

void check_format(FieldReader& fields, int format) {
    int found = 0;
    fields.number("format", found);
    if (found != format) {
        throw std::invalid_argument("its format is " + std::to_string(found) +
                                    ", but this rmaguard reads format " + std::to_string(format));
    }
}

}  // namespace

std::int64_t number_in(const std::string& word, std::size_t most_digits) {
    const std::size_t digits = word.rfind('-', 0) == 0 ? 1 : 0;
    if (word.size() == digits || word.size() > most_digits ||
        word.find_first_not_of("0123456789", digits) != std::string::npos) {
        throw std::invalid_argument('`' + word + "` is no number of up to " + std::to_string(most_digits) +
                                    " digits");
    }
    return std::stoll(word);
}

int place_of(const std::string& word, const Names& names) {
    const auto found = std::find(names.begin(), names.end(), word);
    if (found == names.end()) {
        throw std::invalid_argument('`' + word + "` is unknown here");
    }
    return static_cast<int>(found - names.begin());
}

Names pieces_of(const std::string& word, char separator) {
    Names pieces;
    std::istringstream stream(word + separator);
    for (std::string piece; std::getline(stream, piece, separator);) {
        pieces.push_back(piece);
    }
    return pieces;
}

FieldReader::FieldReader(std::istream& words) {
    for (std::string word; words >> word;) {
        const Names sides = pieces_of(word, '=');
        if (sides.size() != 2 || !unread_.emplace(sides[0], sides[1]).second) {
            throw std::invalid_argument('`' + word + "` is no field, or is there twice");
        }
    }
}

void FieldReader::finish() const {
    if (!unread_.empty()) {
        throw std::invalid_argument("the field `" + unread_.begin()->first + "` is unknown here");
    }
}

std::string heading_of(const std::string& text) {
    std::string word;
    for (const std::string& line : lines_of(text)) {
        if (std::istringstream(line) >> word) {
            break;
        }
    }
    return word;
}

void read_lines(const std::string& text, const std::string& heading, int format,
                const std::function<void(const std::string& word, FieldReader&)>& take) {
    if (heading_of(text) != heading) {
        throw std::invalid_argument("this is no saved program");
    }
    bool has_heading = false;
    int number = 0;
    for (const std::string& line : lines_of(text)) {
        ++number;
        std::istringstream words(line);
        try {
            if (std::string word; words >> word) {
                FieldReader fields(words);
                if (!has_heading) {
                    check_format(fields, format);
                } else if (word == heading) {
                    throw std::invalid_argument("a second program begins here");
                }
                has_heading = true;
                take(word, fields);
                fields.finish();
            }
        } catch (const std::invalid_argument& problem) {
            throw std::invalid_argument("line " + std::to_string(number) + ": " + problem.what());
        }
    }
}

}  // namespace explore
