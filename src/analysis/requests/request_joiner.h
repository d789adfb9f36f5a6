#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "trace/model/request.h"
#include "trace/model/sink.h"

namespace stint {

// Joins each request to the stretches of work on it, in whichever order a stream gives them, and in
// bounded memory. `Work` is whatever a sink has gathered inside a stretch, such as its scopes. The
// members of a batch each get a copy.
//
//   void OnEnd(const ScopeEnd& end) override {
//     if (IsWorkOnRequest(*end.scope.site)) joiner_.AddStretch(end, TakeScopesInside(end));
//     if (IsRequest(*end.scope.site)) joiner_.AddRequest(end);
//     while (const auto request = joiner_.Next()) Use(*request);
//   }
//
// At the recording's end, call Finish() and then Next() in the same way.
template <typename Work>
class RequestJoiner {
 public:
  struct Stretch {
    ThreadInfo thread;
    int64_t begin_ns;
    int64_t end_ns;     // It may be after the request's end.
    size_t batch_size;  // How many requests it served.
    Work work;
  };

  // A time in which nobody worked on a request.
  struct Wait {
    int64_t begin_ns;
    int64_t end_ns;
    const Stretch* next;  // The one that took the request up. Null if the request ended instead.
  };

  struct Joined {
    // In order. They mean nothing unless `is_whole`.
    std::vector<Wait> Waits() const {
      std::vector<Wait> waits;
      int64_t idle_from_ns = begin_ns;
      for (const Stretch& stretch : stretches) {
        if (stretch.begin_ns > end_ns) break;
        if (stretch.begin_ns > idle_from_ns)
          waits.push_back({idle_from_ns, stretch.begin_ns, &stretch});
        idle_from_ns = std::max(idle_from_ns, stretch.end_ns);
      }
      if (idle_from_ns < end_ns) waits.push_back({idle_from_ns, end_ns, nullptr});
      return waits;
    }

    uint64_t number = 0;
    std::string name;
    ThreadInfo thread;  // The one on which it began.
    int64_t begin_ns = 0;
    int64_t end_ns = 0;
    Arguments args;                  // The user's alone.
    std::vector<Stretch> stretches;  // By their begins. They may overlap, or lie in each other.
    bool is_finished = false;
    bool is_whole = false;         // None of its stretches is missing.
    bool has_unseen_work = false;  // It finished without a count of stretches: see bindings.h.
  };

  // Past `max_held` requests and stretches, it gives up waiting for the rest of the oldest request.
  explicit RequestJoiner(size_t max_held) : max_held_(max_held) {}

  void AddRequest(const ScopeEnd& end) {
    const std::vector<uint64_t> numbers = RequestNumbersOf(end.scope);
    if (end.outcome == Outcome::kLost || numbers.size() != 1) return;
    const auto entry = pending_.try_emplace({numbers[0], end.thread.pid}).first;
    Pending& pending = entry->second;
    if (std::exchange(pending.has_request, true)) return;
    Joined& request = pending.request;
    request.name = end.scope.site->name;
    request.thread = end.thread;
    request.begin_ns = end.scope.begin_ns;
    request.end_ns = end.end_ns;
    request.is_whole = request.is_finished = end.is_finished();
    for (const auto& arg : end.scope.args()) {
      if (!IsRequestKey(arg.first) && !IsCarriedOver(arg.first)) request.args.push_back(arg);
    }
    pending.expected = FindInteger(end.scope, kStretchesKey);
    NoteAdded(entry);
  }

  void AddStretch(const ScopeEnd& end, const Work& work) {
    if (end.outcome == Outcome::kLost) return;
    const std::vector<uint64_t> numbers = RequestNumbersOf(end.scope);
    for (const uint64_t number : numbers) {
      const auto entry = pending_.try_emplace({number, end.thread.pid}).first;
      entry->second.request.stretches.push_back(
          {end.thread, end.scope.begin_ns, end.end_ns, numbers.size(), work});
      NoteAdded(entry);
    }
  }

  // A request that is still open does not say how many stretches it has had. It is whole if the
  // recording has lost nothing since it began.
  void Finish(int64_t complete_from_ns = std::numeric_limits<int64_t>::max()) {
    for (auto& [key, pending] : pending_) {
      if (key.first > last_given_up_ && pending.request.begin_ns >= complete_from_ns)
        pending.request.is_whole = true;
    }
    while (!pending_.empty()) Release(pending_.begin());
    last_given_up_ = 0;
  }

  // A request for which nothing more will come, if there is one.
  std::optional<Joined> Next() {
    if (ready_.empty()) return std::nullopt;
    std::optional<Joined> request = std::move(ready_.back());
    ready_.pop_back();
    return request;
  }

 private:
  struct Pending {
    bool has_all() const { return expected == static_cast<int64_t>(request.stretches.size()); }

    Joined request;
    bool has_request = false;
    std::optional<int64_t> expected;  // How many stretches it had, if its end says so.
  };
  // By number and process, so the oldest is first.
  using Entries = std::map<std::pair<uint64_t, uint32_t>, Pending>;

  void NoteAdded(typename Entries::iterator entry) {
    ++held_;
    if (entry->second.has_all()) Release(entry);
    while (held_ > max_held_) {
      last_given_up_ = std::max(last_given_up_, pending_.begin()->first.first);
      Release(pending_.begin());
    }
  }

  void Release(typename Entries::iterator entry) {
    auto node = pending_.extract(entry);
    Pending& pending = node.mapped();
    Joined& request = pending.request;
    held_ -= request.stretches.size() + (pending.has_request ? 1 : 0);
    if (!pending.has_request) return;
    request.number = node.key().first;
    request.has_unseen_work = request.is_finished && !pending.expected;
    request.is_whole = request.is_whole && (!pending.expected || pending.has_all());
    std::sort(request.stretches.begin(), request.stretches.end(),
              [](const Stretch& a, const Stretch& b) {
                return std::pair(a.begin_ns, a.thread.id) < std::pair(b.begin_ns, b.thread.id);
              });
    ready_.push_back(std::move(request));
  }

  size_t max_held_;
  size_t held_ = 0;
  uint64_t last_given_up_ = 0;
  Entries pending_;
  std::vector<Joined> ready_;
};

}  // namespace stint
