#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/summary/summary.h"
#include "trace/model/event.h"

namespace stint {

// Remembers the last few calls of each live thread, and of exited threads and detached scopes
// together.
class LastCalls {
 public:
  static constexpr size_t kKept = 5;

  // `site` is the summary's.
  void Add(const Track& track, uint32_t site, int64_t end_ns, int64_t duration_ns,
           ArgumentList args);
  void AddDetached(const ThreadInfo& origin, uint32_t site, int64_t end_ns, int64_t duration_ns,
                   ArgumentList args);
  void AddEdges(const Track& track, Edges edges, Summary& summary);
  // `thread` is as the summary knows it.
  void SetThread(const Track& track, const ThreadInfo& thread);
  void EndThread(const Track& track);
  // Newest first.
  std::vector<Summary::LastCall> Take(int64_t end_ns);

 private:
  struct Call {
    uint32_t site;
    int64_t end_ns;
    int64_t duration_ns;
    Arguments args;
  };

  struct OfThread {
    ThreadInfo thread;
    std::array<Call, kKept> calls{};
    size_t count = 0;
  };

  static void MoveTo(std::vector<Summary::LastCall>& list, OfThread& source);
  void TrimOthers();

  std::vector<OfThread> threads_;  // By Track::index.
  std::vector<Summary::LastCall> others_;
};

}  // namespace stint
