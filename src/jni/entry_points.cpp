// Implements the native methods of `winnow.spark.Native`. Native.scala says what each one does.

#include <array>
#include <utility>

#include "filter/runtime/runtime_filter_builder.hpp"
#include "jni/index_job.hpp"
#include "jni/named_tables.hpp"
#include "jni/spark_types.hpp"
#include "jni/task.hpp"
#include "jni/unsafe_rows.hpp"

namespace winnow::jni {
namespace {

/// Collects the join keys that one task sees, for its part of a join filter.
struct JoinKeys {
  explicit JoinKeys(MessageReader& in)
      : types(in.List([&] { return ReadType(in); })),
        keys(types.size()),
        builder(Columns(types), {.parts = in.Size()}) {}

  static std::vector<RuntimeFilter::Column> Columns(const std::vector<ColumnType>& types) {
    std::vector<RuntimeFilter::Column> columns(types.size());
    std::ranges::transform(types, columns.begin(),
                           [](const auto& type) { return RuntimeFilter::Column{.type = type}; });
    return columns;
  }

  std::vector<ColumnType> types;
  std::vector<ColumnBatch> keys;
  RuntimeFilterBuilder builder;
};

/// The base of every object that the JVM holds by its address. `FreeHandle` deletes one without knowing its type.
struct Handle {
  virtual ~Handle() = default;
};

template <class T>
struct HandleOf final : Handle {
  template <class... Arguments>
  explicit HandleOf(MessageReader& in, Arguments... arguments) : held(in, std::move(arguments)...) {}
  T held;
};

Handle* ToHandle(jlong address) { return std::bit_cast<Handle*>(address); }

template <class T>
T& GetHeld(jlong address) {
  return static_cast<HandleOf<T>*>(ToHandle(address))->held;
}

template <class T, class... Arguments>
jlong MakeHandle(JNIEnv* env, jbyteArray message, Arguments... arguments) {
  const std::string bytes = FromJava(env, message);
  MessageReader in(bytes);
  return std::bit_cast<jlong>(static_cast<Handle*>(new HandleOf<T>(in, std::move(arguments)...)));
}

template <class Answer>
jbyteArray Reply(JNIEnv* env, jbyteArray message, const Answer& answer) {
  return Guarded(env, [&] {
    const std::string bytes = FromJava(env, message);
    MessageReader in(bytes);
    return ToJava(env, answer(in));
  });
}

Bytes CopyJavaRows(JNIEnv* env, jbyteArray rows, jint size) {
  Buffer copy(Process::Get(), size);
  env->GetByteArrayRegion(rows, 0, size, copy.As<jbyte>());
  return Bytes(std::move(copy));
}

jbyteArray FindTable(JNIEnv* env, jobject /*native*/, jobject host, jbyteArray message) {
  return Reply(env, message, [&](MessageReader& in) {
    HadoopStore store({env, host});
    return LoadedTable::Find(in, store);
  });
}

jlong OpenCatalog(JNIEnv* env, jobject /*native*/, jobject host, jbyteArray message) {
  return Guarded(env, [&] { return MakeHandle<NamedTables>(env, message, HadoopStore({env, host})); });
}

jbyteArray AskCatalog(JNIEnv* env, jobject /*native*/, jlong catalog, jobject host, jbyteArray message) {
  return Reply(env, message, [&](MessageReader& in) {
    HadoopStore store({env, host});
    return GetHeld<NamedTables>(catalog).Answer(in, store);
  });
}

jbyteArray ListFiles(JNIEnv* env, jobject /*native*/, jobject host, jbyteArray message) {
  return Reply(env, message, [&](MessageReader& in) {
    ScanPart(in, {env, host}).files()->ListAllFiles(nullptr);
    return std::string();
  });
}

jbyteArray SurveyFiles(JNIEnv* env, jobject /*native*/, jobject host, jbyteArray message) {
  return Reply(env, message, [&](MessageReader& in) {
    ScanPart part(in, {env, host});
    return part.Survey(/*max_per_file=*/in.Size());
  });
}

jbyteArray FindIndexOfTable(JNIEnv* env, jobject /*native*/, jobject host, jbyteArray message) {
  return Reply(env, message, [&](MessageReader& in) {
    HadoopStore store({env, host});
    return FindIndex(in, store);
  });
}

jbyteArray CountIndexed(JNIEnv* env, jobject /*native*/, jobject host, jbyteArray message) {
  return Reply(env, message, [&](MessageReader& in) {
    ScanPart part(in, {env, host});
    return CountIndexedFiles(part);
  });
}

jbyteArray IndexFiles(JNIEnv* env, jobject /*native*/, jobject host, jbyteArray message) {
  return Reply(env, message, [&](MessageReader& in) {
    ScanPart part(in, {env, host});
    return BuildIndex(in, part, {env, host});
  });
}

jbyteArray Rank(JNIEnv* env, jobject /*native*/, jobject host, jbyteArray message) {
  return Reply(env, message, [&](MessageReader& in) { return RankSurveyedZones(in, {env, host}); });
}

jlong OpenTask(JNIEnv* env, jobject /*native*/, jobject host, jbyteArray message) {
  return Guarded(env, [&] { return MakeHandle<Task>(env, message, JavaObject(env, host)); });
}

/// Puts the step's kind, row count, file and address of weights in `out`. Returns the address of the batch's slots.
jlong NextStep(JNIEnv* env, jobject /*native*/, jlong task, jlongArray out) {
  return Guarded(env, [&] {
    const Scan::Step step = GetHeld<Task>(task).Next();
    const auto fields =
        std::to_array<jlong>({static_cast<jlong>(step.kind), static_cast<jlong>(step.rows),
                              static_cast<jlong>(step.file), std::bit_cast<jlong>(GetHeld<Task>(task).weights())});
    env->SetLongArrayRegion(out, 0, fields.size(), fields.data());
    return std::bit_cast<jlong>(GetHeld<Task>(task).slots());
  });
}

jbyteArray TaskCounters(JNIEnv* env, jobject /*native*/, jlong task) {
  return Guarded(env, [&] {
    MessageWriter out;
    GetHeld<Task>(task).part().WriteCounters(out);
    return ToJava(env, out.bytes());
  });
}

jlong OpenJoinKeys(JNIEnv* env, jobject /*native*/, jbyteArray message) {
  return Guarded(env, [&] { return MakeHandle<JoinKeys>(env, message); });
}

jint AddJoinKeys(JNIEnv* env, jobject /*native*/, jlong handle, jbyteArray rows, jint size, jint count) {
  return Guarded(env, [&] {
    auto& [types, keys, builder] = GetHeld<JoinKeys>(handle);
    ReadUnsafeRows(CopyJavaRows(env, rows, size), count, types, keys);
    builder.Add(keys);
    return count;
  });
}

jbyteArray FinishJoinKeys(JNIEnv* env, jobject /*native*/, jlong handle) {
  return Guarded(env, [&] { return ToJava(env, std::move(GetHeld<JoinKeys>(handle).builder).Finish().ToBytes()); });
}

jbyteArray MergeJoinFilters(JNIEnv* env, jobject /*native*/, jbyteArray message) {
  return Reply(env, message, [](MessageReader& in) {
    const RuntimeFilter first = RuntimeFilter::FromBytes(in.View());
    return RuntimeFilter::Merge(first, RuntimeFilter::FromBytes(in.View())).ToBytes();
  });
}

jlong OpenGroupLimit(JNIEnv* env, jobject /*native*/, jbyteArray message) {
  return Guarded(env, [&] { return MakeHandle<TaskGroupLimit>(env, message); });
}

/// Puts the positions of the rows to pass on in `out`, and returns how many there are.
jint OfferToGroups(JNIEnv* env, jobject /*native*/, jlong handle, jbyteArray rows, jint size, jint count,
                   jintArray out) {
  return Guarded(env, [&] {
    auto& limiter = GetHeld<TaskGroupLimit>(handle);
    ReadUnsafeRows(CopyJavaRows(env, rows, size), count, limiter.key_types(), limiter.keys());
    const RowSet kept = limiter.Offer(count);
    std::array<jint, kBatchRows> positions;
    kept.ForEach([&](size_t i, size_t position) { positions[i] = static_cast<jint>(position); });
    env->SetIntArrayRegion(out, 0, static_cast<jsize>(kept.size()), positions.data());
    return static_cast<jint>(kept.size());
  });
}

void FreeHandle(JNIEnv* /*env*/, jobject /*native*/, jlong handle) { delete ToHandle(handle); }

jlong BytesOfThread(JNIEnv* /*env*/, jobject /*native*/) { return Process::bytes_of_thread; }

jlong LiveBytes(JNIEnv* /*env*/, jobject /*native*/) { return Process::Get().live_bytes; }

template <class Function>
JNINativeMethod Method(const char* name, const char* signature, Function* function) {
  return {.name = const_cast<char*>(name),
          .signature = const_cast<char*>(signature),
          .fnPtr = reinterpret_cast<void*>(function)};
}

bool RegisterMethods(JNIEnv* env) {
  const std::array methods{
      Method("findTable", "(Ljava/lang/Object;[B)[B", FindTable),
      Method("openCatalog", "(Ljava/lang/Object;[B)J", OpenCatalog),
      Method("askCatalog", "(JLjava/lang/Object;[B)[B", AskCatalog),
      Method("listFiles", "(Ljava/lang/Object;[B)[B", ListFiles),
      Method("survey", "(Ljava/lang/Object;[B)[B", SurveyFiles),
      Method("findIndex", "(Ljava/lang/Object;[B)[B", FindIndexOfTable),
      Method("countIndexed", "(Ljava/lang/Object;[B)[B", CountIndexed),
      Method("buildIndex", "(Ljava/lang/Object;[B)[B", IndexFiles),
      Method("rank", "(Ljava/lang/Object;[B)[B", Rank),
      Method("openTask", "(Ljava/lang/Object;[B)J", OpenTask),
      Method("nextStep", "(J[J)J", NextStep),
      Method("taskCounters", "(J)[B", TaskCounters),
      Method("openJoinKeys", "([B)J", OpenJoinKeys),
      Method("addJoinKeys", "(J[BII)I", AddJoinKeys),
      Method("finishJoinKeys", "(J)[B", FinishJoinKeys),
      Method("mergeJoinFilters", "([B)[B", MergeJoinFilters),
      Method("openGroupLimit", "([B)J", OpenGroupLimit),
      Method("offerToGroups", "(J[BII[I)I", OfferToGroups),
      Method("free", "(J)V", FreeHandle),
      Method("bytesOfThread", "()J", BytesOfThread),
      Method("liveBytes", "()J", LiveBytes),
  };
  jclass native = env->FindClass("winnow/spark/Native");
  return native != nullptr && env->RegisterNatives(native, methods.data(), methods.size()) == JNI_OK;
}

}  // namespace
}  // namespace winnow::jni

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  winnow::jni::RememberVm(vm);
  void* env = nullptr;
  const bool is_ready =
      vm->GetEnv(&env, JNI_VERSION_10) == JNI_OK && winnow::jni::RegisterMethods(static_cast<JNIEnv*>(env));
  return is_ready ? JNI_VERSION_10 : JNI_ERR;
}
