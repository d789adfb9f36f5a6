// How requests look in a stream. They are made of scopes and arguments alone, so files, rings and
// filters carry them as they do any other.
//
//  - A request is a detached scope of type Request.
//  - Each stretch of work on it is an ordinary scope on the working thread, named "working on
//  NAME".
//    It repeats the request's arguments, so it means the same before the request's begin has been
//    read, or after a ring has overwritten that.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "trace/model/event.h"

namespace stint {

inline constexpr std::string_view kWorkPrefix = "working on ";
inline constexpr EventRole kWorkRole = EventRole::kInnerOp;
// In statistics, each request has one call of this inside it: all its time in queues.
inline constexpr Site kQueuedSite{"(queued)", TracerEventType::Request};

inline bool IsRequest(const Site& site) {
  return site.type == TracerEventType::Request && site.role != kWorkRole;
}
inline bool IsWorkOnRequest(const Site& site) {
  return site.type == TracerEventType::Request && site.role == kWorkRole;
}
inline bool IsQueueing(const Site& site) {
  return site.type == kQueuedSite.type && site.name == kQueuedSite.name;
}
// The name of the request that this work is on.
std::string_view RequestNameOf(const Site& work);

// Whether the open scope is work on a request, and began in no other. Only then do the values of
// the scopes around it outrank its own: a worker that helps with another request while it waits
// must not give that one the values of the first.
bool IsOutermostWork(const Track& track, size_t position);

// The number of a request, or those of the requests that a scope is work on. A number is unique in
// its process. There are none for any other scope, or if the arguments were lost.
std::vector<uint64_t> RequestNumbersOf(const Scope& scope);

// Whether an argument is one of those that tie requests together, and not the user's.
bool IsRequestKey(std::string_view key);

// The argument with this key, if there is one and it is an integer.
std::optional<int64_t> FindInteger(const Scope& scope, std::string_view key);

}  // namespace stint
