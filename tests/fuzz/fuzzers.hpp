#pragma once

#include <cstddef>
#include <stdexcept>
#include <string_view>

#include "encoding/byte_cursor.hpp"
#include "types/buffer.hpp"
#include "types/error.hpp"

namespace winnow::fuzz {

// Each gives its input to a parser, and uses the result as a query would. Some first take their parameters from the
// front of the input, where the seeds have them.
void FuzzFooter(std::string_view input);
void FuzzPageHeader(std::string_view input);
void FuzzPageIndex(std::string_view input);
void FuzzDecoders(std::string_view input);
void FuzzWholeFile(std::string_view input);
void FuzzAvro(std::string_view input);
void FuzzBinaryRow(std::string_view input);
void FuzzDeletionVector(std::string_view input);
void FuzzIcebergMetadata(std::string_view input);
void FuzzIcebergManifest(std::string_view input);
void FuzzDeltaCommit(std::string_view input);
void FuzzDeltaCheckpoint(std::string_view input);
void FuzzIndex(std::string_view input);
void FuzzRuntimeFilter(std::string_view input);

class Input {
 public:
  explicit Input(std::string_view bytes) : in_(bytes) {}

  template <class T>
  T Take() {
    return Load<T>(in_.Take(sizeof(T)));
  }
  void Skip(size_t size) { in_.Take(size); }
  std::string_view rest() const { return {reinterpret_cast<const char*>(in_.position()), in_.left()}; }

 private:
  ByteCursor in_;
};

/// Runs `work`, which may refuse its input. Any other exception is a find.
template <class Work>
bool Accepts(const Work& work) {
  try {
    work();
    return true;
  } catch (const FormatError&) {
    return false;
  } catch (const Unsupported&) {
    return false;
  } catch (const FileError&) {
    return false;
  }
}

/// For what a parser promises of any input that it accepts.
inline void Promised(bool holds, const char* promise) {
  if (!holds) {
    throw std::logic_error(promise);
  }
}

}  // namespace winnow::fuzz
