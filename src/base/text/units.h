// Figures for people to read. All arithmetic is on integers, so that neither the host's locale nor
// its rounding mode can change the text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stint {

std::string FormatDuration(int64_t ns);   // "682ns", "1.25ms", "3.50h"
std::string FormatBytes(int64_t bytes);   // "512B", "1.50KiB"
std::string FormatCount(uint64_t count);  // "1,234,567"
std::string FormatSignedCount(int64_t count);
std::string FormatShare(int64_t part, int64_t whole);  // "12.5%", or "-" if there is no whole
std::string FormatQuantity(uint64_t count, std::string_view noun);  // "1 scope", "2,000 scopes"

// "20ms", "1.5 S" or "10min", in nanoseconds. It reads all that FormatDuration() writes.
std::optional<int64_t> ParseDuration(std::string_view text);
// "64", "64mb" or "1.5G", if that is a whole number of MiB. Units are powers of 1024.
std::optional<int64_t> ParseMebibytes(std::string_view text);

// part / whole * scale, rounded to the nearest. The whole must be positive.
int64_t ScaledRatio(int64_t part, int64_t whole, int64_t scale);

}  // namespace stint
