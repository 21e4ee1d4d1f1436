#pragma once

// All that is Linux's alone. The rest of Winnow uses only C++ and POSIX.

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <string>

namespace winnow::platform {

inline constexpr const char* kLibcurlName = "libcurl.so.4";

/// Which changes a file system is known to show in its time stamps.
enum class Stamps : uint8_t {
  kUnknown,    ///< A mounted bucket may give everything the time at which it was mounted.
  kOpenFiles,  ///< A file's stamps are current once it is opened, as the client then asks the server.
  kAll,
};

Stamps StampsOfFileSystem(const std::string& path);
int64_t ModifiedNanos(const struct stat& status);
int64_t ChangedNanos(const struct stat& status);
/// Reads the clock that stamps files, which moves in ticks of some milliseconds.
int64_t FileClockNanos();

/// Whether an access control list may grant or deny more than the file's mode shows.
bool HasAccessList(const std::string& path);
void RemoveAccessList(int descriptor);

/// Returns the descriptor of a new file that lies in memory and has no name, or -1.
int CreateMemoryFile();
/// Returns a path under which this process can open the descriptor's file again.
std::string PathOfDescriptor(int descriptor);

/// It is mere advice, so a refusal changes nothing.
void AdviseHugePages(void* start, size_t size);
/// Maps the pages at once, which is cheaper than a fault for each. It is mere advice too.
void AdviseWriting(void* start, size_t size);

}  // namespace winnow::platform
