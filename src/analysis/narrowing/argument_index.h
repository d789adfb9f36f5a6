#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "trace/model/sink.h"

namespace stint {

// The values that each scope of a recording has for the keys of --by and --where. They take a pass
// of their own, since a scope's arguments may come after all that is inside it. It needs 4 bytes
// for each scope, and borrows the narrowing.
//
// A set of values is known by a number. 0 is the empty set.
class ArgumentIndex {
 public:
  // What happens once a recording has `max_sets` different sets of values.
  enum class Excess : uint8_t { kRefuse, kFold };
  static constexpr size_t kMaxSetsInCommand = 1'000'000;

  // It reads the halves that `reader` does, and the events too if the statistics lack a key or a
  // value.
  ArgumentIndex(const Narrowing& asked, const Source& source, const Sink& reader,
                size_t max_sets = kMaxSetsInCommand, Excess excess = Excess::kRefuse);

  const Narrowing& asked() const { return asked_; }
  // A scope's values, with those that it inherits.
  struct Values {
    uint32_t set = 0;
    bool is_in_work = false;  // It is work on a request, or began inside some.
  };
  // Those of the scope that began after `earlier` others, inside one that has `outer`.
  Values ValuesOf(Half half, uint64_t earlier, const Site& site, Values outer);
  const Labelling& LabellingOf(uint32_t values) const { return sets_[values]->labelling; }
  bool Selects(const Labels& labels) const;

  // Whether the recording has statistics that were not split by every key.
  bool statistics_lack_keys() const { return statistics_lack_keys_; }
  // The keys asked for that it has, and the first few others.
  const std::set<std::string>& keys() const { return keys_; }
  // The calls in statistics that --where cannot judge, since their values were folded.
  uint64_t folded_calls() const { return folded_calls_; }
  // Whether it asks for values that may be among those.
  bool StatisticsLackValues() const;
  bool has_excess() const { return has_excess_; }

 private:
  class Pass;

  // --where needs only to know what matches, however many values there are.
  struct Set {
    bool operator<(const Set& other) const;

    Labelling labelling;
    std::map<std::string_view, bool> matches;
  };

  // What a scope inherited in an earlier recording.
  struct Carried {
    uint32_t from_scopes;
    Values from_work;
  };

  uint32_t NumberOf(ArgumentList args, Giver giver = Giver::kScope);
  uint32_t NumberOf(Set set);
  uint32_t Merged(uint32_t weak, uint32_t strong);
  void NoteValues(const PathTotals& totals);

  const Narrowing& asked_;
  size_t max_sets_;
  Excess excess_;
  std::map<Set, uint32_t> numbers_;
  std::vector<const Set*> sets_;
  std::array<std::deque<uint32_t>, 3> own_;             // By half, and then in the order of begins.
  std::array<std::map<uint64_t, Carried>, 3> carried_;  // The same, for the few that have any.
  std::unordered_map<uint64_t, uint32_t> merged_;       // By the weak set and the strong one.
  bool statistics_lack_keys_ = false;
  std::set<std::string> keys_;
  uint64_t folded_calls_ = 0;
  std::set<std::string> folded_keys_;
  std::set<const std::string*> kept_patterns_;  // Those that name a value which statistics have.
  bool has_excess_ = false;
};

}  // namespace stint
