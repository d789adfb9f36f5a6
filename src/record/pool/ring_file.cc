#include "record/pool/ring_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <string_view>
#include <utility>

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

void TrimIfDead(const std::string& path) {
  const File file(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
  ring::Header header{};
  if (!IsRingFile(file) || file.IsLocked() ||
      file.ReadAt(0, reinterpret_cast<char*>(&header), sizeof header) != sizeof header ||
      header.version > ring::kVersion || header.checksum != header.Checksum() ||
      kill(static_cast<pid_t>(header.pid), 0) == 0 || errno != ESRCH) {
    return;
  }
  // Chunks are first used in order.
  const ring::Layout layout(header.shape);
  uint64_t used = header.shape.chunks;
  for (uint64_t state = 0; used != 0; --used) {
    const uint64_t offset = layout.chunk_table.offset + (used - 1) * ring::ChunkEntry::kStride;
    if (file.ReadAt(offset, reinterpret_cast<char*>(&state), sizeof state) == 0 || state != 0)
      break;
  }
  const uint64_t end = layout.chunks.offset + used * header.shape.chunk_bytes;
  file.Release(end, layout.chunks.end() - end);
}

// Each forked child that calls _exit() leaves one, and so does each round of a crash loop.
void TrimDeadRings(const std::filesystem::path& path) {
  const std::string name = path.filename();
  const std::string stem = name.substr(0, name.find('.'));
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path.parent_path(), error), end;
       !error && entry != end; entry.increment(error)) {
    struct stat status {};
    const std::string other = entry->path().filename();
    // One that has been trimmed has holes.
    if (other.substr(0, other.find('.')) != stem || lstat(entry->path().c_str(), &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_blocks * 512 < status.st_size) {
      continue;
    }
    try {
      TrimIfDead(entry->path());
    } catch (const Failure&) {
      // It is another user's.
    }
  }
}

}  // namespace

RingFile::RingFile(const std::string& path, uint64_t size) {
  const std::string wanted = ResolveOutput(path);
  if (!TryClaim(wanted) && !TryClaim(WithInfix(wanted, std::to_string(getpid())))) {
    throw Failure(fmt::format("cannot keep the ring in {}: it is in use", wanted));
  }
  closed_in_child_.emplace(*file_);
  try {
    CheckFileSystem(*file_, path_);
    TrimDeadRings(path_);
    file_->Allocate(size);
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
