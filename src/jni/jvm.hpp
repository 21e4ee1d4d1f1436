#pragma once

#include <jni.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "encoding/message.hpp"

// Passes bytes, calls and exceptions between the core and the JVM. The core starts no thread, so all of this runs on
// the JVM's threads.

namespace winnow::jni {

/// Must be called once, when the library is loaded, before any `JavaObject` is used.
void RememberVm(JavaVM* vm);

std::string FromJava(JNIEnv* env, jbyteArray bytes);
jbyteArray ToJava(JNIEnv* env, std::string_view bytes);

/// Keeps an object of the JVM's alive from one call to the next.
class JavaObject {
 public:
  JavaObject(JNIEnv* env, jobject object);

  jobject get() const { return object_.get(); }
  /// Calls a method that takes a message and returns one. If the method throws, this throws a `JavaException`.
  std::string Call(const char* method, const MessageWriter& arguments = {}) const;

 private:
  std::shared_ptr<std::remove_pointer_t<jobject>> object_;
};

/// Carries the JVM's own exception through the core, so that Spark's errors keep their classes.
struct JavaException final : std::exception {
  explicit JavaException(JavaObject throwable) : thrown(std::move(throwable)) {}
  const char* what() const noexcept override { return "an exception in the JVM"; }

  JavaObject thrown;
};

/// Hands the C++ exception that is being handled to the JVM.
void RaiseInJava(JNIEnv* env) noexcept;

/// Each entry point runs in this, so that no exception unwinds into the JVM.
template <class Work>
auto Guarded(JNIEnv* env, const Work& work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (...) {
    RaiseInJava(env);
    return {};
  }
}

}  // namespace winnow::jni
