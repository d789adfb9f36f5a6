// Patterns for a recording's output, such as "run-%p.stint".
#pragma once

#include <string>
#include <string_view>

namespace stint {

// Replaces %p, %h, %r and %% by the process id, the host, the rank and a percent sign. In a job of
// several ranks, a pattern without %r has the rank added: "run.stint" is "run.rank3.stint".
// `is_job` says that there is such a job although this process is not in it.
std::string ExpandPattern(std::string_view pattern, std::string_view pid, std::string_view rank,
                          bool is_job = false);
std::string ExpandOwnPattern(std::string_view pattern);  // With this process's.
std::string OwnRank();

// The pattern that expands to this path.
std::string EscapePattern(const std::string& path);

// The same files, whatever directory is current later.
std::string AbsolutePattern(const std::string& pattern);

// The pattern for a forked child: never its parent's file, and in the directory that is current
// now.
std::string PatternForChild(const std::string& pattern);

std::string HostName();

}  // namespace stint
