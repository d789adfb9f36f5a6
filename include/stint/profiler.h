// Starts and stops the process's one recording.
//
//   if (stint::Status status = stint::Start(); !status.ok()) std::cerr << status.message();
//   Work();
//   std::cout << stint::Stop().Report();
//
// Any thread may call these at any moment, any number of times. Stopping never pauses a thread that
// is recording. They report errors by status, not by exception.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "stint/detail/compiler.h"
#include "stint/options.h"
#include "stint/profile.h"
#include "stint/status.h"

namespace stint {

// Fails, and changes nothing, if an option is bad, the output cannot be created, or an earlier
// Start() is still recording. A recording that a flag or the environment began is finished first.
STINT_EXPORT Status Start(const Options& options = {});

// Ends the recording, however it began, and completes its output. Scopes still open are
// unfinished. A recording that nobody stops is stopped when the process exits.
STINT_EXPORT Profile Stop();

// What has been recorded so far. The recording goes on. With none, this and Stop() give an empty
// profile whose status says so.
STINT_EXPORT Profile Snapshot();

// Another thread, a flag or `stint ctl` may have changed the answer by the time that it is used.
STINT_EXPORT bool IsRecording();

// Writes what has been recorded so far to a .stint, .json or .txt file that only this user can
// read. Unlike a snapshot, it needs no copy of a ring. The recording goes on.
STINT_EXPORT Status Dump(const std::string& path);

// Saves the latest events when a scope of this name takes longer than the limit, or is still
// open past it. Both change the list of --stint_trigger, now and in later recordings.
STINT_EXPORT Status SetTrigger(std::string_view scope_name, std::chrono::nanoseconds limit);
STINT_EXPORT void ClearTrigger(std::string_view scope_name);

}  // namespace stint
