#include "render/perfetto/perfetto_thread.h"

#include <algorithm>

namespace stint::perfetto {

void ThreadSlices::MarkWhole(Edges edges) {
  is_whole_.assign(edges.size(), 0);
  if (begins_.size() + edges.size() > kMaxDepth) return;
  size_t ends = 0;
  for (size_t i = edges.size(); i-- > 0;) {
    const Edge& edge = edges.begin()[i];
    ends += edge.ends() ? 1 : 0;
    is_whole_[i] = edge.begins() && ends != 0 ? 1 : 0;
    ends -= is_whole_[i];
  }
}

void ThreadSlices::PutNewest(const Site& site, const Details* details, int64_t end_ns,
                             Outcome outcome) {
  const int64_t begin_ns = begins_.back();
  const bool is_instant = details != nullptr && details->instant;
  const bool is_finished = outcome == Outcome::kFinished;
  EventFields begin(is_instant ? event::kInstant : event::kBegin);
  EventFields end(event::kEnd);
  sequence_.AddLabel(begin, site);
  for (const uint64_t flow : Erase(begins_.size() - 1)) begin.AddFlow(flow);

  // There can be any number that take no time. Those are drawn just before their parent instead.
  const bool is_tied = BeginsWithNewest(begin_ns);
  const bool is_held = is_tied && !is_instant && (end_ns != begin_ns || !is_finished);
  if (details != nullptr) {
    sequence_.AddArguments(is_held && is_finished ? end : begin, details->args);
  }
  if (is_held) {
    held_.emplace_back(begin_ns, std::move(begin));
  } else {
    sequence_.Put(begin_ns, begin);
    if (!is_tied) PutHeld(begin_ns);
  }
  if (is_finished && !is_instant) sequence_.Put(end_ns, end);
}

std::vector<uint64_t> ThreadSlices::Remove(size_t position) {
  const int64_t begin_ns = begins_[position];
  std::vector<uint64_t> flows = Erase(position);
  if (!std::binary_search(begins_.begin(), begins_.end(), begin_ns)) PutHeld(begin_ns);
  return flows;
}

bool ThreadSlices::TryAddFlow(uint64_t id) {
  constexpr size_t kMaxFlows = 1024;
  if (begins_.empty() || flows_.size() == kMaxFlows) return false;
  flows_.emplace_back(begins_.size() - 1, id);
  return true;
}

std::vector<uint64_t> ThreadSlices::Erase(size_t position) {
  begins_.erase(begins_.begin() + static_cast<ptrdiff_t>(position));
  std::vector<uint64_t> own;
  auto flow = flows_.end();
  for (; flow != flows_.begin() && flow[-1].first > position; --flow) --flow[-1].first;
  const auto last = flow;
  for (; flow != flows_.begin() && flow[-1].first == position; --flow) {
    // Two points of one arrow would make a loop.
    const uint64_t id = flow[-1].second;
    if (std::find(own.begin(), own.end(), id) == own.end()) own.push_back(id);
  }
  flows_.erase(flow, last);
  return own;
}

void ThreadSlices::PutHeld(int64_t time_ns) {
  auto last = held_.end();
  while (last != held_.begin() && last[-1].first > time_ns) --last;
  auto first = last;
  for (; first != held_.begin() && first[-1].first == time_ns; --first) {
    sequence_.Put(time_ns, first[-1].second);
  }
  held_.erase(first, last);
}

}  // namespace stint::perfetto
