// Builds a string in place. snprintf would do, but it may allocate and is unsafe in a signal handler.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace shim {

template <std::size_t room>
class TextOf {
public:
    TextOf() { letters_[0] = '\0'; }

    TextOf& operator<<(std::string_view piece) {
        for (const char letter : piece) {
            if (size_ + 1 == sizeof letters_) {
                complete_ = false;
                break;
            }
            letters_[size_++] = letter;
        }
        letters_[size_] = '\0';
        return *this;
    }

    TextOf& operator<<(std::uint64_t number) { return add(number, 10); }

    TextOf& add(std::uint64_t number, unsigned base) {
        char digits[20];
        std::size_t first = sizeof digits;
        do {
            digits[--first] = "0123456789abcdef"[number % base];
            number /= base;
        } while (number != 0);
        return *this << std::string_view(digits + first, sizeof digits - first);
    }

    // Drops all behind that many letters.
    TextOf& keep(std::size_t size) {
        letters_[size_ = size] = '\0';
        complete_ = true;
        return *this;
    }

    const char* c_str() const { return letters_; }
    std::size_t size() const { return size_; }
    // False once something did not fit.
    bool complete() const { return complete_; }

private:
    char letters_[room];
    std::size_t size_ = 0;
    bool complete_ = true;
};

using Text = TextOf<PATH_MAX>;
using ShortText = TextOf<512>;

}  // namespace shim
