#include "analysis/narrowing/argument_index.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/requests/request_joiner.h"
#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "trace/model/argument_text.h"

namespace stint {

class ArgumentIndex::Pass final : public Sink {
 public:
  Pass(ArgumentIndex& index, const Sink& reader) : index_(index), reader_(reader) {}

  bool Reads(Half half) const override {
    return reader_.Reads(half) || index_.statistics_lack_keys_ || index_.StatisticsLackValues();
  }

  void OnStart(const RecordingInfo& info) override {
    own_ = &index_.own_.at(static_cast<size_t>(info.half));
    carried_ = &index_.carried_.at(static_cast<size_t>(info.half));
    has_events_ = info.has_events();
    if (has_events_) return;
    index_.keys_.insert(info.by.begin(), info.by.end());
    for (const std::string& key : index_.asked_.Keys()) {
      index_.statistics_lack_keys_ |= index_.keys_.count(key) == 0;
    }
  }

  void OnEdges(const Track& track, Edges edges) override {
    std::vector<size_t>& open = open_[track];
    for (const Edge& edge : edges) {
      if (edge.kind == Edge::kBegin) open.push_back(own_->size());
      if (edge.kind == Edge::kEnd) open.pop_back();
      if (edge.begins()) own_->push_back(0);
    }
  }

  void OnRecord(const Record& record) override {
    if (const auto* const totals = record.As<PathTotals>()) index_.NoteValues(*totals);
  }

  void OnDetach(const Track& track, size_t position) override {
    detached_[track.open[position].key] = Take(track, position);
  }

  void OnEnd(const ScopeEnd& end) override {
    const size_t scope = end.track != nullptr ? Take(*end.track, end.position)
                                              : detached_.extract(end.scope.key).mapped();
    const ArgumentList args = end.scope.args();
    (*own_)[scope] = index_.NumberOf(args);
    if (HasCarriedOver(args)) {
      (*carried_)[scope] = {index_.NumberOf(args, Giver::kOuterScope),
                            {index_.NumberOf(args, Giver::kOuterWork), HasKey(args, kInWorkKey)}};
    }
    if (IsWorkOnRequest(*end.scope.site)) requests_.AddStretch(end, scope);
    if (IsRequest(*end.scope.site)) requests_.AddRequest(end);
    PassValuesToWork();
    // In statistics, the arguments of an unfinished scope say nothing of what can be split.
    if (!has_events_) return;
    constexpr size_t kListedKeys = 40;
    for (const auto& arg : args) {
      const std::string key(PlainKey(arg.first));
      if (IsCarriedOver(key)) continue;
      if (index_.keys_.size() < kListedKeys || index_.asked_.HasKey(key)) index_.keys_.insert(key);
    }
  }

  void OnFinish(const Tally& /*tally*/) override {
    requests_.Finish();
    PassValuesToWork();
  }

 private:
  static constexpr size_t kMaxRequestsHeld = 65536;

  // Work has only the arguments that its request had when it began. Now all of them are known.
  void PassValuesToWork() {
    while (auto request = requests_.Next()) {
      request->args.emplace_back(kRequestKey, request->number);
      for (const auto& stretch : request->stretches) {
        if (stretch.batch_size == 1) (*own_)[stretch.work] = index_.NumberOf(request->args);
      }
    }
  }

  size_t Take(const Track& track, size_t position) {
    std::vector<size_t>& open = open_[track];
    const size_t scope = open[position];
    open.erase(open.begin() + static_cast<ptrdiff_t>(position));
    return scope;
  }

  ArgumentIndex& index_;
  const Sink& reader_;
  std::deque<uint32_t>* own_ = nullptr;
  std::map<uint64_t, Carried>* carried_ = nullptr;
  bool has_events_ = true;
  PerTrack<std::vector<size_t>> open_;  // Places in `own_`.
  std::unordered_map<uint64_t, size_t> detached_;
  RequestJoiner<size_t> requests_{kMaxRequestsHeld};
};

ArgumentIndex::ArgumentIndex(const Narrowing& asked, const Source& source, const Sink& reader,
                             size_t max_sets, Excess excess)
    : asked_(asked), max_sets_(max_sets), excess_(excess) {
  NumberOf(Set());
  Pass pass(*this, reader);
  source.Replay(pass);
}

bool ArgumentIndex::Set::operator<(const Set& other) const {
  return std::tie(labelling.labels, matches) < std::tie(other.labelling.labels, other.matches);
}

uint32_t ArgumentIndex::NumberOf(ArgumentList args, Giver giver) {
  Set set;
  for (const auto& [name, value] : args) {
    if (GiverOf(name) != giver) continue;
    const std::string key(PlainKey(name));
    if (std::count(asked_.by.begin(), asked_.by.end(), key) != 0)
      set.labelling.labels[key] = ArgumentText(value);
    const auto condition = asked_.where.find(key);
    if (condition == asked_.where.end()) continue;
    set.matches[condition->first] = MatchesPatterns(condition->second, {ArgumentText(value)});
  }
  return NumberOf(std::move(set));
}

uint32_t ArgumentIndex::NumberOf(Set set) {
  if (const auto known = numbers_.find(set); known != numbers_.end()) return known->second;
  if (sets_.size() > max_sets_) {
    if (excess_ == Excess::kRefuse) {
      throw Failure(fmt::format(
          "--by {} gives a recording over {} different values. To find single calls, use --where "
          "or --slowest without it",
          fmt::join(asked_.by, ","), FormatCount(max_sets_)));
    }
    has_excess_ = true;
    for (auto& [key, value] : set.labelling.labels) value = kOtherName;
  }
  set.labelling.is_selected =
      set.matches.size() == asked_.where.size() &&
      std::all_of(set.matches.begin(), set.matches.end(), [](auto each) { return each.second; });
  const auto [entry, is_new] = numbers_.emplace(std::move(set), sets_.size());
  if (is_new) sets_.push_back(&entry->first);
  return entry->second;
}

ArgumentIndex::Values ArgumentIndex::ValuesOf(Half half, uint64_t earlier, const Site& site,
                                              Values outer) {
  const std::map<uint64_t, Carried>& carried = carried_[static_cast<size_t>(half)];
  if (const auto found = carried.find(earlier); found != carried.end()) {
    const auto& [from_scopes, from_work] = found->second;
    outer = {Merged(Merged(from_work.set, outer.set), from_scopes),
             outer.is_in_work || from_work.is_in_work};
  }
  // A file that is still being written may have grown since the first pass.
  const std::deque<uint32_t>& of_half = own_[static_cast<size_t>(half)];
  const uint32_t own = earlier < of_half.size() ? of_half[earlier] : 0;
  // See IsOutermostWork().
  if (IsWorkOnRequest(site) && !outer.is_in_work) return {Merged(own, outer.set), true};
  return {Merged(outer.set, own), outer.is_in_work};
}

uint32_t ArgumentIndex::Merged(uint32_t weak, uint32_t strong) {
  if (strong == 0 || weak == 0) return strong | weak;
  const Set& kept = *sets_[strong];
  if (kept.labelling.labels.size() == asked_.by.size() &&
      kept.matches.size() == asked_.where.size()) {
    return strong;
  }
  uint32_t& merged = merged_[uint64_t{weak} << 32 | strong];
  if (merged != 0) return merged;
  Set set = kept;
  const Set& rest = *sets_[weak];
  set.labelling.labels.insert(rest.labelling.labels.begin(), rest.labelling.labels.end());
  set.matches.insert(rest.matches.begin(), rest.matches.end());
  return merged = NumberOf(std::move(set));
}

void ArgumentIndex::NoteValues(const PathTotals& totals) {
  const Labels& labels = totals.path.back().labels;
  std::vector<std::string> folded_keys;
  bool may_match = totals.stats.calls() != 0;
  for (const auto& [key, patterns] : asked_.where) {
    const auto own = labels.find(key);
    if (own == labels.end()) return;
    for (const std::string& pattern : patterns) {
      if (pattern == "*" || pattern == own->second || pattern == '!' + own->second)
        kept_patterns_.insert(&pattern);
    }
    if (totals.has_folded_value && own->second == kOtherName) {
      folded_keys.push_back(key);
    } else {
      may_match = may_match && MatchesPatterns(patterns, {own->second});
    }
  }
  if (!may_match || folded_keys.empty()) return;
  folded_calls_ += totals.stats.calls();
  folded_keys_.insert(folded_keys.begin(), folded_keys.end());
}

bool ArgumentIndex::StatisticsLackValues() const {
  for (const std::string& key : folded_keys_) {
    for (const std::string& pattern : asked_.where.at(key)) {
      if (kept_patterns_.count(&pattern) == 0) return true;
    }
  }
  return false;
}

bool ArgumentIndex::Selects(const Labels& labels) const {
  return std::all_of(asked_.where.begin(), asked_.where.end(), [&labels](const auto& condition) {
    const auto own = labels.find(condition.first);
    return own != labels.end() && MatchesPatterns(condition.second, {own->second});
  });
}

}  // namespace stint
