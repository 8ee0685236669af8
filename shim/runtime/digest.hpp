// FNV-1a, which can go on from the digest of an earlier text.
#pragma once

#include <cstdint>
#include <string_view>

namespace shim {

constexpr std::uint64_t digest_of(std::string_view text, std::uint64_t digest = 0xcbf29ce484222325) {
    for (const char letter : text) {
        digest = (digest ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    }
    return digest;
}

}  // namespace shim
