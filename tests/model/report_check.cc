#include "model/report_check.h"

#include <iomanip>
#include <sstream>
#include <vector>

namespace stint::test {
namespace {

// A row that comes twice adds up, and so is noticed.
using Reported = std::map<std::string, double>;

void ReadRow(Reported& figures, const std::string& prefix, const Json& row) {
  for (const Json& field : row.items) {
    const bool is_label = !field.text.empty() || field.key == "depth" || field.key == "unit" ||
                          field.key == "locations";
    if (!is_label) figures[prefix + "|" + field.key] += field.number;
  }
}

void ReadTable(Reported& figures, const std::string& prefix, const Json& table, const char* label) {
  for (const Json& row : table.items)
    ReadRow(figures, prefix + table.key + "|" + row[label].text, row);
}

void ReadCalls(Reported& figures, const std::string& prefix, const Json& tables) {
  ReadTable(figures, prefix, tables["scopes"], "name");
  ReadTable(figures, prefix, tables["types"], "type");
  std::vector<std::string> paths = {prefix + "tree|"};
  for (const Json& row : tables["tree"].items) {
    paths.resize(static_cast<size_t>(row["depth"].integer) + 1);
    paths.push_back(paths.back() + row["name"].text + ":" + row["type"].text + ":" +
                    row["role"].text + ">");
    ReadRow(figures, paths.back(), row);
  }
}

Reported ReadReport(const Json& report) {
  Reported figures = {{"dropped", report["dropped"].number},
                      {"stray_pops", report["stray_pops"].number},
                      {"duration_ns", report["recording"]["duration_ns"].number}};
  ReadCalls(figures, "", report);
  ReadTable(figures, "", report["shapes"], "input_shapes");
  ReadTable(figures, "", report["memory"], "place");
  ReadTable(figures, "", report["counters"], "name");
  ReadTable(figures, "", report["metrics"], "name");
  ReadTable(figures, "", report["device_ops"], "name");
  ReadTable(figures, "", report["devices"], "device");
  for (const Json& row : report["launches"].items)
    ReadRow(figures, row["scope"].text + "|launches|" + row["name"].text, row);
  for (const Json& thread : report["threads"].items) {
    const std::string prefix = "threads|" + thread["name"].text + "|";
    figures[prefix + "calls"] += thread["calls"].number;
    figures[prefix + "covered_ns"] += thread["covered_ns"].number;
    ReadCalls(figures, prefix, thread);
  }
  for (const Json& scope : report["unfinished"].items) {
    const std::string own = "unfinished|" + scope["thread"].text + "|" + scope["name"].text + "|";
    for (const std::string& row : {own, std::string("all unfinished:")}) {
      ++figures[row + "calls"];
      figures[row + "open_ns"] += scope["open_ns"].number;
    }
  }
  return figures;
}

}  // namespace

::testing::AssertionResult HasFigures(const Json& report,
                                      const std::map<std::string, Bounds>& expected,
                                      const KeyFilter& is_compared) {
  constexpr int kMostShown = 8;
  const Reported reported = ReadReport(report);
  int faults = 0;
  std::ostringstream text;
  text << std::setprecision(16);
  const auto shows = [&](const std::string& key) {
    return is_compared(key) && ++faults <= kMostShown;
  };
  for (const auto& [key, value] : reported) {
    const auto bounds = expected.find(key);
    if (bounds == expected.end()) {
      if (shows(key)) text << "\n" << key << " should not be there";
    } else if (const auto [low, high] = bounds->second; value < low || value > high) {
      if (shows(key)) text << "\n" << key << " is " << value << ", not " << low << " to " << high;
    }
  }
  for (const auto& [key, bounds] : expected) {
    if (reported.count(key) == 0 && shows(key)) text << "\n" << key << " is missing";
  }
  if (faults == 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << faults << " figures are wrong:" << text.str();
}

}  // namespace stint::test
