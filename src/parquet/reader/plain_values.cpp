#include "parquet/reader/plain_values.hpp"

namespace winnow::parquet {

void PlainValues::FollowLengths() const {
  constexpr size_t kLengthBytes = sizeof(uint32_t);
  auto* const starts = room_for_starts.As<uint32_t>();
  const uint8_t* const bytes = data.data();
  const size_t size = data.size();
  size_t at = 0;
  for (size_t i = 0, end = count; i < end; ++i) {
    starts[i] = static_cast<uint32_t>(at + kLengthBytes);
    // A load past the end stays in the padding, and fails the check that follows.
    at += kLengthBytes + Load<uint32_t>(bytes + at);
    Require(at <= size, "a page is too short for its values");
  }
  starts[count] = static_cast<uint32_t>(at + kLengthBytes);
  lacks_starts = false;
}

}  // namespace winnow::parquet
