#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/closed_in_child.h"
#include "base/os/file.h"
#include "trace/ring/ring_layout.h"

namespace stint {

// The file behind --stint_ring_file, and its name. It is locked for as long as its process records.
class RingFile {
 public:
  // The note of the .stint file that takes its place at a stop.
  static constexpr std::string_view kStoppedNote =
      "This is what the ring file held when its recording stopped.";

  // How much a new one may take of what it wants. It removes the oldest of the rings that dead
  // processes have left beside it, and gives back the space that the others never used.
  static uint64_t MakeRoom(const std::string& path, uint64_t wanted_bytes);

  // Makes it, with this much space, under the name PATH.partial. If a live process has the
  // path, this one's id is added to it. Throws Failure.
  RingFile(const std::string& path, uint64_t size);
  ~RingFile();
  RingFile(const RingFile&) = delete;
  RingFile& operator=(const RingFile&) = delete;

  // Gives it its name. A ring that was there is moved aside for good, and the file of a recording
  // that was stopped becomes PATH.old. Throws Failure.
  void Publish();
  // Takes its name away, unless that is another file's by now.
  void Remove() const;
  // Once no thread can touch this region.
  void Close(const ring::Region& unused) noexcept;

  const File& file() const { return *file_; }
  const std::string& path() const { return path_; }

 private:
  bool TryClaim(const std::string& path);
  void RemoveIfUnpublished() const;

  std::string path_;
  std::unique_ptr<File> file_;
  std::optional<ClosedInChild> closed_in_child_;
};

}  // namespace stint
