// Reads, checksums and compresses every file under a directory, on several threads.
//
//   STINT_OUTPUT=run.stint pipeline /usr/include
//
// The program only marks its scopes. The environment decides whether and how they are recorded.

#include <stint/record_event.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

namespace {

namespace fs = std::filesystem;

constexpr size_t kBlockBytes = size_t{16} << 10;
constexpr size_t kBatchBytes = size_t{1} << 20;

using Batch = std::vector<std::string>;  // Blocks of files.

class BatchQueue {
 public:
  void Push(Batch batch) {
    STINT_SCOPE("wait for room");
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return batches_.size() < kCapacity; });
    batches_.push_back(std::move(batch));
    changed_.notify_all();
  }

  // Nothing once the queue is closed and empty.
  std::optional<Batch> Pop() {
    STINT_SCOPE("wait for work");
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !batches_.empty() || is_closed_; });
    if (batches_.empty()) return std::nullopt;
    Batch batch = std::move(batches_.front());
    batches_.pop_front();
    changed_.notify_all();
    return batch;
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  static constexpr size_t kCapacity = 8;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> batches_;
  bool is_closed_ = false;
};

std::vector<fs::path> ListFiles(const fs::path& root) {
  stint::RecordEvent scope("list files", {{"root", root.native()}});
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied)) {
    if (std::error_code error; entry.is_regular_file(error)) files.push_back(entry.path());
  }
  scope.AddArgs({{"files", files.size()}});
  return files;
}

class Reader {
 public:
  explicit Reader(BatchQueue& queue) : queue_(queue) {}

  bool ReadFile(const fs::path& path) {
    STINT_SCOPE("file", stint::TracerEventType::Dataloader);
    stint::RecordEvent opening("open");
    std::ifstream file(path, std::ios::binary);
    opening.End();
    while (file) ReadBlock(file);
    if (!file.eof()) stint::RecordInstantEvent("unreadable file", {{"path", path.native()}});
    return file.eof();
  }

  void Flush() {
    queue_.Push(std::exchange(batch_, {}));
    batch_bytes_ = 0;
  }

 private:
  void ReadBlock(std::ifstream& file) {
    stint::RecordEvent reading("read");
    file.read(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    reading.End();
    if (file.gcount() == 0) return;
    batch_bytes_ += batch_.emplace_back(buffer_.data(), static_cast<size_t>(file.gcount())).size();
    if (batch_bytes_ >= kBatchBytes) Flush();
  }

  BatchQueue& queue_;
  std::array<char, kBlockBytes> buffer_{};
  Batch batch_;
  size_t batch_bytes_ = 0;
};

// FNV-1a.
uint64_t Checksum(std::string_view block) {
  STINT_SCOPE("checksum");
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : block) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

size_t Compress(ZSTD_CCtx& context, std::string_view block, std::string& output) {
  STINT_SCOPE("compress");
  output.resize(ZSTD_compressBound(block.size()));
  const size_t size =
      ZSTD_compressCCtx(&context, output.data(), output.size(), block.data(), block.size(), 3);
  return ZSTD_isError(size) != 0 ? block.size() : size;
}

struct Totals {
  uint64_t bytes = 0;
  uint64_t compressed_bytes = 0;
  uint64_t checksum = 0;  // A sum, so the order of the blocks does not matter.
};

void Work(BatchQueue& queue, size_t number, Totals& totals) {
  stint::SetThreadName("worker " + std::to_string(number));
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     &ZSTD_freeCCtx);
  std::string output;
  while (const std::optional<Batch> batch = queue.Pop()) {
    STINT_SCOPE("batch", {{"blocks", batch->size()}}, stint::TracerEventType::Operator);
    for (const std::string& block : *batch) {
      STINT_SCOPE("block");
      totals.bytes += block.size();
      totals.checksum += Checksum(block);
      totals.compressed_bytes += Compress(*context, block, output);
    }
  }
}

void Run(const fs::path& root) {
  stint::SetThreadName("reader");
  STINT_SCOPE("pipeline");
  const std::vector<fs::path> files = ListFiles(root);

  BatchQueue queue;
  std::vector<Totals> totals(std::clamp(std::thread::hardware_concurrency(), 2U, 4U));
  std::vector<std::thread> workers;
  workers.reserve(totals.size());
  for (Totals& own : totals) {
    workers.emplace_back(Work, std::ref(queue), workers.size() + 1, std::ref(own));
  }

  Reader reader(queue);
  size_t files_read = 0;
  for (const fs::path& file : files) files_read += reader.ReadFile(file) ? 1 : 0;
  reader.Flush();
  queue.Close();

  STINT_SCOPE("wait for workers");
  Totals all;
  for (size_t i = 0; i < workers.size(); ++i) {
    workers[i].join();
    all.bytes += totals[i].bytes;
    all.compressed_bytes += totals[i].compressed_bytes;
    all.checksum += totals[i].checksum;
  }
  std::cout << "Read " << files_read << " of " << files.size() << " files: " << all.bytes
            << " bytes, " << all.compressed_bytes << " compressed, checksum " << std::hex
            << all.checksum << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Run(argc > 1 ? argv[1] : "/usr/include");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "pipeline: " << error.what() << '\n';
    return 2;
  }
}
