#include "rest/libcurl.hpp"

#include <dlfcn.h>

#include <string>

#include "rest/error.hpp"
#include "types/platform.hpp"

namespace winnow::rest::curl {
namespace {

[[noreturn]] void FailToLoad(const std::string& cause) {
  throw Error(
      "A REST catalog needs the system's libcurl, 7.66 or later, which could not be loaded. Install the package "
      "libcurl4 (Debian, Ubuntu) or libcurl (Fedora, Red Hat). The cause: " +
      cause);
}

template <class Function>
void Bind(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) {
    FailToLoad(std::string("it has no ") + name);
  }
}

Library Load() {
  void* library = dlopen(platform::kLibcurlName, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    FailToLoad(dlerror());
  }
  Library curl{};
  Bind(library, "curl_easy_init", curl.easy_init);
  Bind(library, "curl_easy_reset", curl.easy_reset);
  Bind(library, "curl_easy_cleanup", curl.easy_cleanup);
  Bind(library, "curl_easy_setopt", curl.easy_setopt);
  Bind(library, "curl_easy_getinfo", curl.easy_getinfo);
  Bind(library, "curl_easy_strerror", curl.easy_strerror);
  Bind(library, "curl_multi_init", curl.multi_init);
  Bind(library, "curl_multi_cleanup", curl.multi_cleanup);
  Bind(library, "curl_multi_add_handle", curl.multi_add_handle);
  Bind(library, "curl_multi_remove_handle", curl.multi_remove_handle);
  Bind(library, "curl_multi_perform", curl.multi_perform);
  Bind(library, "curl_multi_poll", curl.multi_poll);
  Bind(library, "curl_multi_info_read", curl.multi_info_read);
  Bind(library, "curl_multi_strerror", curl.multi_strerror);

  constexpr long kGlobalDefault = 3;
  Code (*global_init)(long) = nullptr;
  Bind(library, "curl_global_init", global_init);
  if (const Code code = global_init(kGlobalDefault); code != Code::kOk) {
    FailToLoad(curl.easy_strerror(code));
  }
  return curl;
}

}  // namespace

const Library& Library::Get() {
  static const Library library = Load();
  return library;
}

}  // namespace winnow::rest::curl
