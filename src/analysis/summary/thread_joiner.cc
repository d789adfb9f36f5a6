#include "analysis/summary/thread_joiner.h"

#include <tuple>

#include "base/stable_sort.h"

namespace stint {

void ThreadJoiner::Join(Summary& summary) const {
  if (process_by_highest_id_.size() < 2) return;
  std::map<uint64_t, uint32_t> entry_of_id;
  for (uint32_t entry = 0; entry < summary.threads().size(); ++entry) {
    if (const uint64_t id = summary.threads()[entry].info.id; id != 0) entry_of_id[id] = entry;
  }

  struct Holder {
    uint32_t entry;
    uint64_t recording;  // The latest that it is in.
  };
  std::map<std::tuple<uint64_t, uint32_t, uint32_t>, Holder> holders;  // By process and system id.
  std::map<uint64_t, uint64_t> joined_ids;
  for (const auto& [id, entry] : entry_of_id) {
    const auto finished = process_by_highest_id_.lower_bound(id);
    if (finished == process_by_highest_id_.end()) break;
    const auto [recording, process] = *finished;
    const ThreadInfo& thread = summary.threads()[entry].info;
    Holder& holder =
        holders.try_emplace({process, thread.pid, thread.os_id}, Holder{entry, recording})
            .first->second;
    // Within a recording, a second thread with that id is one that came after the first had exited.
    if (holder.recording == recording) {
      holder.entry = entry;
      continue;
    }
    holder.recording = recording;
    joined_ids[id] = summary.threads()[holder.entry].info.id;
    summary.RenameThread(holder.entry, thread.name);
    summary.FoldThread(entry, holder.entry);
  }

  const auto renumber = [&joined_ids](auto& calls) {
    for (auto& call : calls) {
      const auto joined = joined_ids.find(call.thread.id);
      if (joined != joined_ids.end()) call.thread.id = joined->second;
    }
  };
  renumber(summary.unfinished);
  renumber(summary.last_calls);
  StableSort(summary.unfinished,
             [](const auto& a, const auto& b) { return a.thread.id < b.thread.id; });
}

}  // namespace stint
