#include "cli/output/gzip_output.h"

#include <zlib.h>

#include "base/error.h"

namespace stint {

GzipOutput::GzipOutput(ByteOutput& output)
    : output_(output), buffer_(size_t{128} << 10), stream_(std::make_unique<z_stream>()) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  constexpr int kMemoryLevel = 8;
  // Even the fastest level takes longer than making the text does.
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, kWithGzipHeader, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw Failure("cannot start to compress: zlib has no memory");
  }
}

GzipOutput::~GzipOutput() { deflateEnd(stream_.get()); }

void GzipOutput::Write(std::string_view bytes) {
  constexpr size_t kMaxPiece = size_t{1} << 30;  // zlib counts in 32 bits.
  for (size_t done = 0; done < bytes.size(); done += kMaxPiece) {
    Deflate(bytes.substr(done, kMaxPiece), Z_NO_FLUSH);
  }
}

void GzipOutput::Finish() { Deflate({}, Z_FINISH); }

void GzipOutput::Deflate(std::string_view bytes, int flush) {
  stream_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_->avail_in = static_cast<uInt>(bytes.size());
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(buffer_.data());
    stream_->avail_out = static_cast<uInt>(buffer_.size());
    if (deflate(stream_.get(), flush) == Z_STREAM_ERROR) throw Failure("zlib cannot compress");
    const size_t size = buffer_.size() - stream_->avail_out;
    if (size != 0) output_.Write({buffer_.data(), size});
  } while (stream_->avail_out == 0);
}

}  // namespace stint
