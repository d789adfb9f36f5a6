// How long a thread has waited for a core, which only a file under /proc can tell.
//
// Opening that costs five times as much as reading it, so a few of the threads that read it often
// keep it open. A host may close such a descriptor and reuse its number, so each use checks it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace stint {

inline constexpr size_t kMaxRunQueueFiles = 16;

// For the calling thread, over its life. Nothing if the system hides it.
std::optional<int64_t> ReadRunQueueNs(bool may_keep_open) noexcept;

// For a thread that is about to exit.
void CloseOwnRunQueueFile() noexcept;
// Files are kept only between these two. The next log may call the first before the earlier one
// calls the second.
void AllowRunQueueFiles() noexcept;
void CloseRunQueueFiles() noexcept;
// In the child of a fork, which lacks the threads that were using theirs.
void CloseRunQueueFilesAfterFork() noexcept;

}  // namespace stint
