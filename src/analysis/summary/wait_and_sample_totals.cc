#include "analysis/summary/wait_and_sample_totals.h"

#include <deque>

#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"
#include "base/text/text.h"

namespace stint {
namespace {

constexpr size_t kTotalsEntryBytes = 128;

}  // namespace

void WaitAndSampleTotals::Add(const Record& record) {
  if (const auto* const reading = record.As<StateReading>()) {
    if (reading->wait.kind == WaitKind::kUnseen || record.track()->open.empty()) return;
    const Scope& scope = record.track()->open.back();
    const int64_t ns = reading->Since(scope.begin_ns).blocked_ns;
    if (ns != 0) AddWait({scope.site, reading->wait, 1, ns});
  }
  if (const auto* const sample = record.As<StackSample>()) AddStack(sample->stack);
  if (const auto* const wait = record.As<WaitTotals>()) AddWait(*wait);
  if (const auto* const stack = record.As<SampleTotals>()) AddStack(*stack);
}

uint32_t WaitAndSampleTotals::IndexOf(const Site& site) {
  const Site* const own = sites_.FindOrAdd(NameInPaths(site), site.kind(), max_bytes_ / 4);
  return (own != nullptr ? own : sites_.FindOrAdd(kOtherName, Site().kind()))->index;
}

void WaitAndSampleTotals::AddWait(const WaitTotals& totals) {
  const Wait& wait = totals.wait;
  WaitKey key{IndexOf(*totals.scope), wait.kind,
              wait.holder == nullptr ? 0 : IndexOf(*wait.holder)};
  if (bytes() >= max_bytes_ && waits_.count(key) == 0) key = {IndexOf({kOtherName}), wait.kind, 0};
  const auto [entry, is_new] = waits_.try_emplace(key);
  if (is_new) bytes_ += kTotalsEntryBytes;
  auto& [count, ns] = entry->second;
  count = SaturatingAdd(count, totals.count);
  ns = SaturatingAdd(ns, totals.ns);
}

void WaitAndSampleTotals::AddStack(const SampleTotals& totals) {
  StackKey key;
  auto& [scopes, frames] = key;
  for (const PathLink& link : totals.scopes) scopes.emplace_back(IndexOf(*link.site), link.adopts);
  for (const CodeAddress& frame : totals.frames)
    frames.emplace_back(IndexOf(*frame.module), frame.address);
  if (bytes() >= max_bytes_ / 2 && frames.size() > 1 && stacks_.count(key) == 0) frames.resize(1);
  if (bytes() >= max_bytes_ / 8 * 7 && stacks_.count(key) == 0)
    key = {{{IndexOf({kOtherName}), false}}, {}};
  const auto [entry, is_new] = stacks_.try_emplace(key);
  if (is_new)
    bytes_ +=
        kTotalsEntryBytes + scopes.size() * sizeof scopes[0] + frames.size() * sizeof frames[0];
  entry->second = SaturatingAdd(entry->second, totals.ns);
}

void WaitAndSampleTotals::ForEachRecord(const std::function<void(const Record&)>& visit) const {
  std::deque<Site> copies;
  const auto make_transient = [&copies](const Site*& site) {
    if (site != nullptr) site = &copies.emplace_back(Site{site->name, site->type, site->role});
  };
  ForEachWait([&](WaitTotals totals) {
    make_transient(totals.scope);
    make_transient(totals.wait.holder);
    visit(totals);
    copies.clear();
  });
  ForEachStack([&](SampleTotals totals) {
    for (PathLink& link : totals.scopes) make_transient(link.site);
    for (CodeAddress& frame : totals.frames) make_transient(frame.module);
    visit(totals);
    copies.clear();
  });
}

void WaitAndSampleTotals::ForEachWait(const std::function<void(const WaitTotals&)>& visit) const {
  for (const auto& [key, totals] : waits_) {
    const auto [scope, kind, holder] = key;
    visit({&sites_[scope],
           {kind, holder == 0 ? nullptr : &sites_[holder]},
           totals.first,
           totals.second});
  }
}

void WaitAndSampleTotals::ForEachStack(
    const std::function<void(const SampleTotals&)>& visit) const {
  for (const auto& [key, ns] : stacks_) {
    SampleTotals totals{ns, {}, {}};
    for (const auto& [site, adopts] : key.first) totals.scopes.push_back({&sites_[site], adopts});
    for (const auto& [module, address] : key.second)
      totals.frames.push_back({&sites_[module], address});
    visit(totals);
  }
}

}  // namespace stint
