#include "trace/file/block_writer.h"

#include <zstd.h>

#include <array>
#include <new>
#include <string>

namespace stint {

BlockWriter::BlockWriter(ByteOutput& output, uint32_t version)
    : output_(output), version_(version), compressor_(ZSTD_createCCtx(), &ZSTD_freeCCtx) {
  if (!compressor_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
}

void BlockWriter::WriteFileHeader() {
  const std::array<uint32_t, 2> version = {version_, ~version_};
  std::string header(file::kMagic);
  header.append(reinterpret_cast<const char*>(version.data()), sizeof version);
  output_.Write(header);
}

void BlockWriter::WriteBlock(std::string_view header, std::string_view ops, std::string_view times,
                             bool is_hurried) {
  uint32_t size = 0;
  block_.Clear();
  block_.Append(file::kBlockMarker);
  block_.Append(std::string(1, static_cast<char>(version_)));
  block_.Commit(block_.Reserve(sizeof size) + sizeof size);
  const size_t start = block_.size();
  AppendFrame(header, 1);
  AppendFrame(ops, is_hurried ? ZSTD_minCLevel() : 1);
  // Compressing the times would cost up to 10 ns a scope. The frame is there for its checksum.
  AppendFrame(times, ZSTD_minCLevel());

  size = static_cast<uint32_t>(block_.size() - start);
  std::memcpy(block_.data() + start - sizeof size, &size, sizeof size);
  output_.Write(block_.view());
}

void BlockWriter::AppendFrame(std::string_view content, int level) {
  if (content.empty()) return;
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, level);
  const size_t bound = ZSTD_compressBound(content.size());
  char* const out = block_.Reserve(bound);
  const size_t size = ZSTD_compress2(compressor_.get(), out, bound, content.data(), content.size());
  if (ZSTD_isError(size) != 0) {
    throw Failure(std::string("cannot compress a block: ") + ZSTD_getErrorName(size));
  }
  block_.Commit(out + size);
}

}  // namespace stint
