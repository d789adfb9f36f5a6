#include "trace/block_writer.h"

#include <zstd.h>

#include <array>
#include <new>
#include <string>

#include "trace/file_format.h"

namespace stint {

BlockWriter::BlockWriter(ByteOutput& output)
    : output_(output), compressor_(ZSTD_createCCtx(), &ZSTD_freeCCtx) {
  if (!compressor_) throw std::bad_alloc();
  // Times are noise. Coding them harder makes files a tenth smaller and costs both sides 3 ns a
  // scope.
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, -3);
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
}

void BlockWriter::WriteFileHeader() {
  const std::array<uint32_t, 2> version = {file::kVersion, ~file::kVersion};
  std::string header(file::kMagic);
  header.append(reinterpret_cast<const char*>(version.data()), sizeof version);
  output_.Write(header);
}

void BlockWriter::WriteBlock(std::initializer_list<std::string_view> sections) {
  size_t content_size = 0;
  size_t bound = 0;
  for (const std::string_view section : sections) {
    content_size += section.size();
    bound += ZSTD_compressBound(section.size());
  }

  block_.Clear();
  block_.Append(file::kBlockMarker);
  char* const size_field = block_.Reserve(sizeof(uint32_t) + bound);
  ZSTD_outBuffer out{size_field + sizeof(uint32_t), bound, 0};
  ZSTD_CCtx_setPledgedSrcSize(compressor_.get(), content_size);
  size_t remaining = sections.size();
  for (const std::string_view section : sections) {
    ZSTD_inBuffer in{section.data(), section.size(), 0};
    const ZSTD_EndDirective directive = --remaining == 0 ? ZSTD_e_end : ZSTD_e_flush;
    if (const size_t left = ZSTD_compressStream2(compressor_.get(), &out, &in, directive)) {
      throw Failure(std::string("cannot compress a block: ") + ZSTD_getErrorName(left));
    }
  }

  const auto size = static_cast<uint32_t>(out.pos);
  std::memcpy(size_field, &size, sizeof size);
  block_.Commit(size_field + sizeof size + size);
  output_.Write(block_.view());
}

}  // namespace stint
