// Follows one piece of work through queues, pools, batches and coroutines.
//
//   struct Job {
//     stint::Request request;
//     Query query;
//   };
//
//   queue.Push({stint::Request("search", {{"tenant", tenant}}), query});
//
//   Job job = queue.Pop();                     // On any thread.
//   stint::WorkingOn work(job.request.id());
//   STINT_SCOPE("look up");                    // It appears under "search".
//
// Time in which no thread is working on a request is queueing. What <stint/record_event.h> says of
// threads, names, `where` and STINT_DISABLE holds here too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "stint/record_event.h"

namespace stint {

// Names a request, in the process that began it. It may outlive the request, and then names none.
// Nor does the default one, or that of a request which is not being recorded.
class RequestId {
 public:
  constexpr RequestId() noexcept = default;

  friend constexpr bool operator==(RequestId a, RequestId b) noexcept { return a.data_ == b.data_; }
  friend constexpr bool operator!=(RequestId a, RequestId b) noexcept { return a.data_ != b.data_; }

 private:
  friend struct detail::Internals;

  explicit constexpr RequestId(uint64_t data) noexcept : data_(data) {}

  uint64_t data_ = 0;
};

// {first, second}, a std::vector<RequestId>, or {pointer, count}.
using RequestIds = detail::ListView<RequestId>;

namespace detail {

struct RequestHandle {
  ScopeHandle scope;
  RequestId id;
};

struct WorkHandle {
  ScopeHandle scope;
  size_t count = 0;  // Of its requests. 0 when there is nothing to end.
  RequestId only;
  RequestId* batch = nullptr;  // The library's copy, if it was given several.
};

STINT_EXPORT RequestHandle BeginRequest(std::string_view name, Args args, int level,
                                        SourceLine where) noexcept;
STINT_EXPORT void AddRequestArgs(RequestHandle& request, Args args) noexcept;
STINT_EXPORT void EndRequest(RequestHandle request) noexcept;
STINT_EXPORT WorkHandle BeginWork(RequestIds ids, SourceLine where) noexcept;
STINT_EXPORT void EndWork(const WorkHandle& work) noexcept;

}  // namespace detail

inline namespace STINT_INLINE_NAMESPACE {

// Lasts from its construction to End() or its destruction, which may be on any thread. It holds no
// thread: even the one that made it needs a WorkingOn. One object must not be changed by two
// threads at once.
class Request {
 public:
  Request() noexcept = default;  // None, until one is moved in.

  template <typename Name, detail::IfName<Name> = 0>
  [[nodiscard]] STINT_INLINE explicit Request(
      Name&& name, [[maybe_unused]] Args args = {}, [[maybe_unused]] int level = 1,
      [[maybe_unused]] detail::SourceLine where = detail::SourceLine::Here()) {
    if constexpr (STINT_COMPILED_IN) {
      if (detail::IsTypeRecorded(TracerEventType::Request, level))
        handle_ = detail::BeginRequest(detail::ToView(detail::Evaluate(name)), args, level, where);
    }
  }

  STINT_INLINE Request(Request&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  // Ends this request, then takes over the other.
  STINT_INLINE Request& operator=(Request&& other) noexcept {
    if (this != &other) {
      End();
      handle_ = std::exchange(other.handle_, {});
    }
    return *this;
  }
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  STINT_INLINE ~Request() { End(); }

  STINT_INLINE RequestId id() const noexcept { return handle_.id; }

  // On any thread. Work that begins afterwards has these too. A repeated key keeps its last value.
  STINT_INLINE void AddArgs([[maybe_unused]] Args args) noexcept {
    if constexpr (STINT_COMPILED_IN) {
      if (handle_.scope.token != 0) detail::AddRequestArgs(handle_, args);
    }
  }

  // Later calls do nothing.
  STINT_INLINE void End() noexcept {
    if constexpr (STINT_COMPILED_IN) {
      if (handle_.scope.token != 0) detail::EndRequest(std::exchange(handle_, {}));
    }
  }

 private:
  detail::RequestHandle handle_;
};

// Says that this thread works on a request, from its construction to End() or its destruction. Any
// number of threads may at once. In a coroutine, end it before each suspension.
class WorkingOn {
 public:
  [[nodiscard]] STINT_INLINE explicit WorkingOn(
      [[maybe_unused]] RequestId id,
      [[maybe_unused]] detail::SourceLine where = detail::SourceLine::Here()) noexcept {
    if constexpr (STINT_COMPILED_IN) {
      if (id != RequestId()) handle_ = detail::BeginWork({&id, 1}, where);
    }
  }

  // A batch. None of its requests is queueing meanwhile, and its scopes count once.
  [[nodiscard]] STINT_INLINE explicit WorkingOn(
      [[maybe_unused]] RequestIds ids,
      [[maybe_unused]] detail::SourceLine where = detail::SourceLine::Here()) noexcept {
    if constexpr (STINT_COMPILED_IN) {
      if (detail::IsLevelRecorded(detail::kNothingRecorded + 1))
        handle_ = detail::BeginWork(ids, where);
    }
  }
  [[nodiscard]] STINT_INLINE explicit WorkingOn(
      std::initializer_list<RequestId> ids,
      detail::SourceLine where = detail::SourceLine::Here()) noexcept
      : WorkingOn(RequestIds(ids), where) {}

  WorkingOn(const WorkingOn&) = delete;
  WorkingOn& operator=(const WorkingOn&) = delete;

  STINT_INLINE ~WorkingOn() { End(); }

  // Later calls do nothing.
  STINT_INLINE void End() noexcept {
    if constexpr (STINT_COMPILED_IN) {
      if (handle_.count != 0) detail::EndWork(std::exchange(handle_, {}));
    }
  }

 private:
  detail::WorkHandle handle_;
};

}  // namespace STINT_INLINE_NAMESPACE
}  // namespace stint
