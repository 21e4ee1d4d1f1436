#include "jni/jvm.hpp"

#include <new>
#include <utility>

namespace winnow::jni {
namespace {

JavaVM* the_vm = nullptr;

JNIEnv* CurrentEnv() {
  void* env = nullptr;
  the_vm->GetEnv(&env, JNI_VERSION_10);
  return static_cast<JNIEnv*>(env);
}

void RethrowPending(JNIEnv* env) {
  if (jthrowable thrown = env->ExceptionOccurred()) {
    env->ExceptionClear();
    throw JavaException(JavaObject(env, thrown));
  }
}

/// Frees the local references that are made during its life. They would otherwise pile up until the entry point
/// returns, and one entry point may call the JVM any number of times.
class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv* env) : env_(env) {
    env->PushLocalFrame(4);
    RethrowPending(env);
  }
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame() { env_->PopLocalFrame(nullptr); }

 private:
  JNIEnv* env_;
};

/// Raises a `WinnowException`. The text goes as bytes, as it may not be the modified UTF-8 that JNI's strings require.
void RaiseText(JNIEnv* env, std::string_view text) noexcept {
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = env->NewByteArray(size);
  jclass type = bytes == nullptr ? nullptr : env->FindClass("winnow/spark/WinnowException");
  if (type != nullptr) {  // If it is null, the JVM already has an error of its own pending.
    env->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
    if (jobject made = env->NewObject(type, env->GetMethodID(type, "<init>", "([B)V"), bytes)) {
      env->Throw(static_cast<jthrowable>(made));
    }
  }
}

}  // namespace

void RememberVm(JavaVM* vm) { the_vm = vm; }

std::string FromJava(JNIEnv* env, jbyteArray bytes) {
  std::string copy(env->GetArrayLength(bytes), '\0');
  env->GetByteArrayRegion(bytes, 0, static_cast<jsize>(copy.size()), reinterpret_cast<jbyte*>(copy.data()));
  return copy;
}

jbyteArray ToJava(JNIEnv* env, std::string_view bytes) {
  Require(std::in_range<jsize>(bytes.size()), "a message for the JVM is larger than 2 GiB");
  jbyteArray array = env->NewByteArray(static_cast<jsize>(bytes.size()));
  RethrowPending(env);
  env->SetByteArrayRegion(array, 0, static_cast<jsize>(bytes.size()), reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

JavaObject::JavaObject(JNIEnv* env, jobject object)
    : object_(env->NewGlobalRef(object), [](jobject kept) { CurrentEnv()->DeleteGlobalRef(kept); }) {}

std::string JavaObject::Call(const char* method, const MessageWriter& arguments) const {
  JNIEnv* env = CurrentEnv();
  const LocalFrame frame(env);
  jmethodID id = env->GetMethodID(env->GetObjectClass(get()), method, "([B)[B");
  RethrowPending(env);
  jobject result = env->CallObjectMethod(get(), id, ToJava(env, arguments.bytes()));
  RethrowPending(env);
  return FromJava(env, static_cast<jbyteArray>(result));
}

void RaiseInJava(JNIEnv* env) noexcept {
  try {
    throw;
  } catch (const JavaException& exception) {
    env->Throw(static_cast<jthrowable>(exception.thrown.get()));
  } catch (const std::bad_alloc&) {
    RaiseText(env, "Winnow is out of memory outside the JVM's heap");
  } catch (const std::exception& error) {
    RaiseText(env, error.what());
  }
}

}  // namespace winnow::jni
