// The figures that JSON and CSV share, under the same names and in the same order.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/summary/row.h"
#include "analysis/summary/summary.h"

namespace stint {

inline constexpr std::array<std::pair<std::string_view, int64_t ScopeStats::*>, 10> kTimeFigures = {
    {
        {"total_ns", &ScopeStats::total_ns},
        {"sum_ns", &ScopeStats::sum_ns},
        {"self_ns", &ScopeStats::self_ns},
        {"gpu_ns", &ScopeStats::gpu_ns},
        {"min_ns", &ScopeStats::min_ns},
        {"mean_ns", &ScopeStats::mean_ns},
        {"max_ns", &ScopeStats::max_ns},
        {"p50_ns", &ScopeStats::p50_ns},
        {"p90_ns", &ScopeStats::p90_ns},
        {"p99_ns", &ScopeStats::p99_ns},
    }};

inline constexpr std::array<std::pair<std::string_view, int64_t MemoryFlow::*>, 5> kMemoryFigures =
    {{
        {"allocations", &MemoryFlow::allocations},
        {"frees", &MemoryFlow::frees},
        {"allocated_bytes", &MemoryFlow::allocated_bytes},
        {"freed_bytes", &MemoryFlow::freed_bytes},
        {"peak_bytes", &MemoryFlow::peak_bytes},
    }};

inline constexpr std::array<std::pair<std::string_view, int64_t DeviceOpStats::*>, 8> kOpFigures = {
    {
        {"sum_ns", &DeviceOpStats::sum_ns},
        {"min_ns", &DeviceOpStats::min_ns},
        {"mean_ns", &DeviceOpStats::mean_ns},
        {"max_ns", &DeviceOpStats::max_ns},
        {"p50_ns", &DeviceOpStats::p50_ns},
        {"p90_ns", &DeviceOpStats::p90_ns},
        {"p99_ns", &DeviceOpStats::p99_ns},
        {"bytes", &DeviceOpStats::bytes},
    }};

// A figure that does not exist is NaN.
std::array<std::pair<std::string_view, double>, 6> MetricFigures(const MetricData& data);
std::string_view UnitName(MetricUnit unit);

// A fraction with six decimals: "0.750000".
std::string ShareFigure(int64_t part, int64_t whole);

struct MemoryRow {
  std::string_view place;
  std::string_view kind;  // "allocated" or "reserved"
  const MemoryFlow* flow;
};

std::vector<MemoryRow> MemoryRows(const Summary& summary);

}  // namespace stint
