#include "analysis/why/sampled_call.h"

#include <cmath>
#include <utility>

#include "base/arithmetic.h"

namespace stint {
namespace {

// NameList's ids take under 20 bits.
uint64_t IdentityOf(const TimeSlice& slice) {
  return uint64_t{slice.scope} | uint64_t{slice.detail} << 20 |
         uint64_t{static_cast<uint8_t>(slice.cause)} << 40 | uint64_t{slice.evidence} << 48;
}
uint64_t IdentityOf(const ScopeVisits& visits) { return visits.scope; }
uint64_t IdentityOf(const CallArgument& arg) {
  return uint64_t{arg.scope} | uint64_t{arg.key} << 20;
}

void Absorb(TimeSlice& kept, const TimeSlice& more) { kept.ns = SaturatingAdd(kept.ns, more.ns); }
void Absorb(ScopeVisits& kept, const ScopeVisits& more) {
  kept.calls += more.calls;
  kept.page_faults = SaturatingAdd(kept.page_faults, more.page_faults);
  kept.plain_ns = SaturatingAdd(kept.plain_ns, more.plain_ns);
}
void Absorb(CallArgument& kept, CallArgument& more) {
  if (more.call_ns > kept.call_ns) kept = std::move(more);
}

// Every scope of a long call passes through here, so it has a flat table that allocates once.
template <typename Entry>
void CompactList(std::vector<Entry>& entries, size_t from) {
  if (entries.size() < from + 2) return;
  int bits = 2;
  while ((size_t{1} << bits) < 2 * (entries.size() - from)) ++bits;
  std::vector<uint32_t> places(size_t{1} << bits);  // One more than an entry's index, or 0.
  size_t kept = from;
  for (size_t next = from; next < entries.size(); ++next) {
    const uint64_t identity = IdentityOf(entries[next]);
    size_t slot = identity * 0x9e3779b97f4a7c15 >> (64 - bits);
    while (places[slot] != 0 && IdentityOf(entries[places[slot] - 1]) != identity)
      slot = (slot + 1) & (places.size() - 1);
    if (places[slot] != 0) {
      Absorb(entries[places[slot] - 1], entries[next]);
      continue;
    }
    if (kept != next) entries[kept] = std::move(entries[next]);
    places[slot] = static_cast<uint32_t>(++kept);
  }
  entries.resize(kept);
}

template <typename Entry>
void AppendList(std::vector<Entry>& to, const std::vector<Entry>& entries, size_t from) {
  to.insert(to.end(), entries.begin() + static_cast<std::ptrdiff_t>(from), entries.end());
}

}  // namespace

void CallParts::Append(const CallParts& other, const Mark& from, double scale) {
  const Mark added = end();
  AppendList(slices, other.slices, from.slices);
  AppendList(functions, other.functions, from.functions);
  AppendList(visits, other.visits, from.visits);
  AppendList(args, other.args, from.args);
  if (scale >= 1) return;
  const auto shrink = [scale](int64_t& ns) { ns = std::llround(static_cast<double>(ns) * scale); };
  for (size_t i = added.slices; i < slices.size(); ++i) shrink(slices[i].ns);
  for (size_t i = added.functions; i < functions.size(); ++i) shrink(functions[i].ns);
  for (size_t i = added.visits; i < visits.size(); ++i) shrink(visits[i].plain_ns);
}

void CallParts::Compact(const Mark& from) {
  CompactList(slices, from.slices);
  CompactList(functions, from.functions);
  CompactList(visits, from.visits);
  CompactList(args, from.args);
}

void CallParts::Clear() {
  slices.clear();
  functions.clear();
  visits.clear();
  args.clear();
}

int64_t CallParts::CallsOf(NameId scope) const {
  for (const ScopeVisits& each : visits) {
    if (each.scope == scope) return each.calls;
  }
  return 0;
}

size_t CallParts::bytes() const {
  size_t sum = (slices.capacity() + functions.capacity()) * sizeof(TimeSlice) +
               visits.capacity() * sizeof(ScopeVisits) + args.capacity() * sizeof(CallArgument);
  for (const CallArgument& arg : args) {
    if (const auto* const text = std::get_if<std::string>(&arg.value)) sum += text->size();
  }
  return sum;
}

}  // namespace stint
