#include "analysis/idle/place_tree.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/steps/step_part.h"
#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"
#include "base/stable_sort.h"
#include "base/text/text.h"

namespace stint {
namespace {

constexpr Site kAnyAutogradNode = {"autograd::engine::evaluate_function: *",
                                   TracerEventType::Backward};

bool IsTorchOperator(const Site& site) { return StartsWith(site.name, "aten::"); }

// Whether the user is likely to have written it, or at least to know it.
bool IsLandmark(const Site& site) {
  return site.type != TracerEventType::Operator && site.type != TracerEventType::ProfileStep &&
         !StartsWith(site.name, "<") && !StartsWith(site.name, "torch/");
}

std::string QuotedScope(std::string_view name) {
  constexpr size_t kWidest = 70;
  return '"' + Abbreviate(Printable(name), kWidest) + '"';
}

auto LargestOf(const std::map<std::string_view, int64_t>& by_name) {
  return *std::max_element(by_name.begin(), by_name.end(),
                           [](const auto& a, const auto& b) { return a.second < b.second; });
}

}  // namespace

void LongestEpisodes::Add(const Episode& piece) {
  if (piece.ns <= 0) return;
  auto own = std::find_if(episodes_.begin(), episodes_.end(), [&piece](const Episode& each) {
    return each.ns != 0 && each.id == piece.id;
  });
  if (own == episodes_.end()) {
    *--own = piece;
  } else {
    *own = {piece.id, std::min(own->from_ns, piece.from_ns), std::max(own->to_ns, piece.to_ns),
            SaturatingAdd(own->ns, piece.ns), own->launch_ns};
  }
  for (; own != episodes_.begin() && own->ns > (own - 1)->ns; --own) std::iter_swap(own, own - 1);
}

void LongestEpisodes::Merge(const LongestEpisodes& other) {
  for (const Episode& episode : other.episodes_) Add(episode);
}

std::vector<DeviceStretch> LongestEpisodes::Stretches(int64_t start_ns) const {
  std::vector<DeviceStretch> stretches;
  for (size_t i = 0; i < DeviceTime::kMostStretches && episodes_[i].ns != 0; ++i) {
    const Episode& each = episodes_[i];
    stretches.push_back({Elapsed(start_ns, each.launch_ns.value_or(each.from_ns)),
                         Elapsed(each.from_ns, each.to_ns)});
  }
  StableSort(stretches, [](const DeviceStretch& a, const DeviceStretch& b) { return a.ns > b.ns; });
  return stretches;
}

// Outermost first.
std::vector<uint32_t> PlaceTree::Links(uint32_t path) const {
  std::vector<uint32_t> links;
  for (; path != Summary::kRootPath; path = summary_->paths()[path].caller) links.push_back(path);
  std::reverse(links.begin(), links.end());
  return links;
}

uint32_t PlaceTree::ChildOf(uint32_t parent, const Site& site, uint32_t path) {
  const auto [entry, is_new] =
      children_.try_emplace({parent, NameInPaths(site)}, static_cast<uint32_t>(nodes_.size()));
  if (is_new) {
    const bool is_last = IsTorchOperator(site) || site.type == TracerEventType::Communication ||
                         PartOfStep(site) == StepPart::kLoader;
    nodes_.push_back({parent, path, IsNumberedStep(site) ? kAnyStep : site, is_last});
  }
  return entry->second;
}

// The innermost scope that could be a finding's place. In none but a step, it is the runtime call,
// or else "".
std::string_view PlaceTree::NameOfPlace(uint32_t path) const {
  std::string_view name;
  for (const uint32_t link : Links(path)) {
    const Site& site = SiteOf(link);
    if (site.type == TracerEventType::CudaRuntime && !name.empty()) break;
    name = site.type == TracerEventType::ProfileStep ? std::string_view() : site.name;
    if (IsTorchOperator(site)) break;
  }
  return name;
}

void PlaceTree::Add(const Account& account, int64_t ns, const LongestEpisodes& episodes) {
  const uint32_t path = account.path;
  const std::vector<uint32_t> links = Links(path);
  uint32_t node = 0;
  if (!links.empty() && IsAutogradNode(SiteOf(links.front()))) {
    bool is_marked = false;
    for (const uint32_t link : Links(backward_path_)) {
      node = ChildOf(node, SiteOf(link), link);
      is_marked |= PartOfStep(SiteOf(link)) == StepPart::kBackward;
    }
    if (!is_marked) node = ChildOf(node, kAnyAutogradNode, Summary::kRootPath);
  }
  std::string_view innermost;
  for (const uint32_t link : links) {
    const Site& site = SiteOf(link);
    // Only the host's time is spent in a runtime call. Other uses merely began with one.
    const bool is_hosts = use_ == DeviceUse::kHost || use_ == DeviceUse::kSync;
    if (!is_hosts && (site.type == TracerEventType::CudaRuntime || nodes_[node].is_last)) break;
    if (account.is_computing() && IsTorchOperator(site) && node != 0) break;
    // Tiny kernels are the doing of the code that calls many operators, not of any one of those.
    const bool is_too_fine = site.type == TracerEventType::CudaRuntime ||
                             (use_ == DeviceUse::kLaunchBound && IsTorchOperator(site));
    if (nodes_[node].is_last || (is_too_fine && node != 0)) {
      innermost = SiteOf(use_ == DeviceUse::kLaunchBound ? link : path).name;
      break;
    }
    node = ChildOf(node, site, link);
  }
  Node& place = nodes_[node];
  if (account.other != Account::kNothing && account.is_computing()) {
    innermost = summary_->sites()[account.other].name;
  } else if (account.other != Account::kNothing) {
    int64_t& other_ns = place.by_other[NameOfPlace(account.other)];
    other_ns = SaturatingAdd(other_ns, ns);
  }
  for (int64_t* sum_ns : {&total_ns_, &place.ns, &place.by_innermost[innermost]})
    *sum_ns = SaturatingAdd(*sum_ns, ns);
  place.episodes.Merge(episodes);
}

bool PlaceTree::IsTopLevel(const Node& node) const {
  return node.parent == 0 || nodes_[node.parent].site.type == TracerEventType::ProfileStep ||
         (PartOfStep(node.site) != StepPart::kNone && !IsAutogradNode(node.site));
}

// Where the host went after a wait, or where it had waited before its own work.
std::string PlaceTree::WaitClauseOf(const Node& node) const {
  if (node.by_other.empty()) return "";
  const auto [name, ns] = LargestOf(node.by_other);
  const bool is_most = ns > node.ns / 2;
  if (use_ == DeviceUse::kHost)
    return is_most ? "after waiting for the device in " + QuotedScope(name) : "";
  return fmt::format("then {}in {}", is_most ? "" : "partly ",
                     name.empty() ? "code that has no scope of its own" : QuotedScope(name));
}

std::string PlaceTree::DetailOf(const Node& node) const {
  std::vector<std::string> parts;
  if (copying_ != Copying::kNone)
    parts.emplace_back(copying_ == Copying::kPageable ? kOnlyCopyingPageable : kOnlyCopying);
  uint32_t outer = node.parent;
  while (outer != 0 &&
         (!IsLandmark(nodes_[outer].site) || nodes_[outer].site.name == node.site.name))
    outer = nodes_[outer].parent;
  if (outer != 0) parts.push_back("inside " + QuotedScope(nodes_[outer].site.name));
  const auto [name, ns] = LargestOf(node.by_innermost);
  if (ns > node.ns / 2 && !name.empty()) {
    parts.push_back("mostly in " + QuotedScope(name));
  } else if (ns > node.ns / 2 && use_ == DeviceUse::kHost &&
             node.site.type == TracerEventType::ProfileStep) {
    parts.emplace_back("mostly in code that has no scope of its own");
  }
  if (std::string clause = WaitClauseOf(node); !clause.empty()) parts.push_back(std::move(clause));
  return fmt::format("{}", fmt::join(parts, ", "));
}

DeviceTime PlaceTree::Describe(const Node& node, int64_t start_ns) const {
  DeviceTime time;
  time.use = use_;
  time.where = node.site.name;
  if (const std::vector<Location> lines = summary_->LocationsOf(node.path); !lines.empty()) {
    const std::string& file = lines.front().file;
    time.location = fmt::format("{}:{}", file.substr(file.rfind('/') + 1), lines.front().line);
  }
  time.detail = DetailOf(node);
  time.ns = node.ns;
  time.longest = node.episodes.Stretches(start_ns);
  return time;
}

// From the inside out, a scope is either told or hands its time to the scope around it.
std::vector<DeviceTime> PlaceTree::Take(int64_t start_ns) {
  std::vector<DeviceTime> places;
  for (size_t index = nodes_.size() - 1; index != 0; --index) {
    const Node& node = nodes_[index];
    if (node.ns > 0 &&
        (node.ns > total_ns_ / 6 || (node.ns > total_ns_ / 50 && IsTopLevel(node)))) {
      places.push_back(Describe(node, start_ns));
      continue;
    }
    Node& parent = nodes_[node.parent];
    parent.ns = SaturatingAdd(parent.ns, node.ns);
    parent.episodes.Merge(node.episodes);
    for (const auto& [name, ns] : node.by_other)
      parent.by_other[name] = SaturatingAdd(parent.by_other[name], ns);
    for (const auto& [name, ns] : node.by_innermost) {
      int64_t& sum_ns = parent.by_innermost[name.empty() ? node.site.name : name];
      sum_ns = SaturatingAdd(sum_ns, ns);
    }
  }
  if (nodes_[0].ns > 0) places.push_back(Describe(nodes_[0], start_ns));
  return places;
}

}  // namespace stint
