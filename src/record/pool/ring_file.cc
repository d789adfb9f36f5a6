#include "record/pool/ring_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/os/output_file.h"
#include "record/warn.h"
#include "trace/file/file_reader.h"
#include "trace/ring/ring_reader.h"

namespace stint {
namespace {

enum class Tenant : uint8_t { kNone, kLiveRing, kDeadRing, kStoppedRing };

class FileInput final : public ByteInput {
 public:
  explicit FileInput(const File& file) : file_(file) {}
  size_t Read(char* buffer, size_t size) override { return file_.Read(buffer, size); }

 private:
  const File& file_;
};

Tenant TenantOf(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0) return Tenant::kNone;
  const File file(path, O_RDONLY | O_NONBLOCK);
  if (IsRingFile(file)) return file.IsLocked() ? Tenant::kLiveRing : Tenant::kDeadRing;
  if (file.Size() == 0) return Tenant::kNone;
  FileInput input(file);
  const std::optional<file::BlockHeader> header = PeekBlockHeader(input);
  if (header && header->info.note == RingFile::kStoppedNote) return Tenant::kStoppedRing;
  throw Failure(fmt::format("cannot keep the ring in {}: another kind of file is there", path));
}

// On these a write to a mapped page can fail although its space was reserved.
void CheckFileSystem(const File& file, const std::string& path) {
  static constexpr std::array<std::pair<uint32_t, std::string_view>, 10> kUnsafe = {
      {{0x9123683E, "Btrfs"},
       {0x2FC12FC1, "ZFS"},
       {0xCA451A4E, "bcachefs"},
       {0x6969, "NFS"},
       {0xFF534D42, "CIFS"},
       {0xFE534D42, "SMB"},
       {0x65735546, "FUSE"},
       {0x00C36400, "Ceph"},
       {0x01021997, "9P"},
       {0x0BD00BD0, "Lustre"}}};
  struct statfs status {};
  if (fstatfs(file.Descriptor(), &status) != 0) return;
  for (const auto& [type, name] : kUnsafe) {
    if (static_cast<uint32_t>(status.f_type) != type) continue;
    throw Failure(
        fmt::format("cannot keep the ring in {}: {} cannot promise that writes to it will succeed. "
                    "Use tmpfs, such as /dev/shm",
                    path, name));
  }
}

// Returns its process id if it is a dead process's ring, and otherwise 0. Only the lock can tell:
// the id may be a zombie's, another container's, or in use again.
uint64_t TrimIfDead(const std::string& path) {
  const File file(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
  ring::Header header{};
  if (!IsRingFile(file) || file.IsLocked() ||
      file.ReadAt(0, reinterpret_cast<char*>(&header), sizeof header) != sizeof header ||
      header.version > ring::kVersion || header.checksum != header.Checksum()) {
    return 0;
  }
  // Chunks are first used in order.
  const ring::Layout layout(header.shape, header.version);
  uint64_t used = header.shape.chunks;
  for (uint64_t state = 0; used != 0; --used) {
    const uint64_t offset = layout.chunk_table.offset + (used - 1) * ring::ChunkEntry::kStride;
    if (file.ReadAt(offset, reinterpret_cast<char*>(&state), sizeof state) == 0 || state != 0)
      break;
  }
  const uint64_t end = layout.chunks.offset + used * header.shape.chunk_bytes;
  file.Release(end, layout.chunks.end() - end);
  return header.pid;
}

std::string WithoutNumbers(std::string name) {
  const auto is_numeric = [](char c) { return c == '.' || (c >= '0' && c <= '9'); };
  name.erase(std::remove_if(name.begin(), name.end(), is_numeric), name.end());
  return name;
}

// The oldest first. Beside server.ring they are server.PID.ring, and such as server.1.ring, but not
// a user's server.20260131.ring.
std::vector<std::string> TrimDeadRings(const std::filesystem::path& path) {
  std::set<std::string> family;
  for (const std::string& name :
       {path.filename().string(), WithoutPid(path.filename(), getpid())}) {
    family.insert(name);
    for (int number = 1; number < 100; ++number)
      family.insert(WithInfix(name, std::to_string(number)));
  }
  std::vector<std::pair<std::filesystem::file_time_type, std::string>> dead;
  ForEachNameIn(path.parent_path(), [&](const std::string& name) {
    try {
      if (WithoutNumbers(name) != WithoutNumbers(path.filename())) return;
      const std::string each = path.parent_path() / name;
      const auto written = std::filesystem::last_write_time(each);
      const uint64_t pid = TrimIfDead(each);
      if (pid == 0) return;
      std::filesystem::last_write_time(each, written);  // Trimming it has changed that.
      if (family.count(name) + family.count(WithoutPid(name, pid)) != 0)
        dead.emplace_back(written, each);
    } catch (const std::exception&) {
      // It is another user's, or has just gone.
    }
  });
  std::sort(dead.begin(), dead.end());
  std::vector<std::string> paths;
  paths.reserve(dead.size());
  for (auto& [written, each] : dead) paths.push_back(std::move(each));
  return paths;
}

}  // namespace

uint64_t RingFile::MakeRoom(const std::string& path, uint64_t wanted_bytes) {
  constexpr size_t kKeptDeadRings = 4;
  const std::filesystem::path resolved = ResolveOutput(path);
  // The host may need some of the file system too.
  const auto room = [&]() -> uint64_t {
    struct statvfs status {};
    if (statvfs(resolved.parent_path().c_str(), &status) != 0 || status.f_blocks == 0)
      return wanted_bytes;
    const uint64_t free_bytes = status.f_bavail * status.f_frsize;
    return wanted_bytes <= free_bytes / 4 * 3 ? wanted_bytes : free_bytes / 2;
  };
  const std::vector<std::string> dead = TrimDeadRings(resolved);
  for (size_t i = 0; i + 1 < dead.size(); ++i) {
    if (dead.size() - i > kKeptDeadRings || room() < wanted_bytes / 4) unlink(dead[i].c_str());
  }
  return room();
}

RingFile::RingFile(const std::string& path, uint64_t size) {
  const std::string wanted = ResolveOutput(path);
  if (!TryClaim(wanted) && !TryClaim(WithInfix(wanted, std::to_string(getpid())))) {
    throw Failure(fmt::format("cannot keep the ring in {}: it is in use", wanted));
  }
  closed_in_child_.emplace(*file_);
  try {
    CheckFileSystem(*file_, path_);
    file_->Allocate(0, size);
  } catch (const Failure&) {
    RemoveIfUnpublished();
    throw;
  }
}

// Once it is closed, the last reference may be a recording thread's, which must do no I/O.
RingFile::~RingFile() {
  if (closed_in_child_) RemoveIfUnpublished();
}

void RingFile::RemoveIfUnpublished() const {
  if (file_->IsAt(file_->path())) unlink(file_->path().c_str());
}

// The lock on the partial name also keeps two starting processes apart.
bool RingFile::TryClaim(const std::string& path) {
  const std::string partial = path + ".partial";
  std::unique_ptr<File> file = ClaimPartial(partial, Access::kOwner, Leftover::kRemove);
  if (!file) return false;
  bool is_free = false;
  try {
    is_free = TenantOf(path) != Tenant::kLiveRing;
  } catch (const Failure&) {
    unlink(partial.c_str());
    throw;
  }
  if (!is_free) {
    unlink(partial.c_str());
    return false;
  }
  path_ = path;
  file_ = std::move(file);
  return true;
}

void RingFile::Publish() {
  const auto fail = [this] {
    throw Failure(fmt::format("cannot keep the ring in {}: {}", path_, ErrnoText(errno)));
  };
  const Tenant tenant = TenantOf(path_);
  if (tenant == Tenant::kStoppedRing) {
    if (std::rename(path_.c_str(), (path_ + ".old").c_str()) != 0) fail();
  } else if (tenant != Tenant::kNone) {
    const std::string aside = MoveAside(path_);
    if (aside.empty()) fail();
    Warn("the ring that an earlier process left is now ", aside);
  }
  if (std::rename(file_->path().c_str(), path_.c_str()) != 0) fail();
}

void RingFile::Remove() const {
  if (file_->IsAt(path_)) unlink(path_.c_str());
}

// An idle thread may keep a mapping, and so the file, for any time.
void RingFile::Close(const ring::Region& unused) noexcept {
  RemoveIfUnpublished();
  file_->ReleaseIfUnlinked(unused.offset, unused.size);
  file_->Unlock();
  closed_in_child_.reset();
  file_->Close();
}

}  // namespace stint
