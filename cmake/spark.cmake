# A jar for each version of Spark, with the core inside it as a JNI library. Without a JDK and Maven there are none.

find_program(JAVAC javac HINTS $ENV{JAVA_HOME}/bin)
find_program(MAVEN mvn)
if(JAVAC)
  file(REAL_PATH ${JAVAC} javac_itself)
  cmake_path(GET javac_itself PARENT_PATH jdk_programs)
  find_path(JNI_HEADERS jni.h HINTS ${jdk_programs}/../include NO_DEFAULT_PATH)
endif()
if(NOT JNI_HEADERS OR NOT MAVEN)
  set(missing "Winnow's jar for Spark needs a JDK (javac and jni.h) and Maven (mvn), and one of them is missing.")
  message(NOTICE "${missing} The DuckDB extension is built without it.")
  add_custom_target(jar COMMAND ${CMAKE_COMMAND} -E echo ${missing} COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
  return()
endif()

set(JAR_BUILD ${CMAKE_BINARY_DIR}/spark)
file(GLOB JNI_SOURCES CONFIGURE_DEPENDS src/jni/*.cpp)
add_library(winnow_jni MODULE ${JNI_SOURCES})
compile_together(winnow_jni)
set_target_properties(winnow_jni PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${JAR_BUILD}/native/Linux-${CMAKE_SYSTEM_PROCESSOR})
target_include_directories(winnow_jni SYSTEM PRIVATE ${JNI_HEADERS} ${JNI_HEADERS}/linux)
target_link_libraries(winnow_jni PRIVATE winnow_formats)
target_precompile_headers(winnow_jni PRIVATE <algorithm> <functional> <map> <memory> <mutex> <string> <variant> <vector>)
# A cluster's machines may have an older C++ library than the one that builds.
target_link_options(winnow_jni PRIVATE -static-libstdc++ -Wl,--gc-sections -Wl,--exclude-libs,ALL -Wl,--no-undefined)

# A library that another kind of machine has built goes into the jars too, if its folder is copied beside this one's.
file(GLOB OTHER_LIBRARIES CONFIGURE_DEPENDS ${JAR_BUILD}/native/*/*.so)
list(FILTER OTHER_LIBRARIES EXCLUDE REGEX "/Linux-${CMAKE_SYSTEM_PROCESSOR}/")
file(GLOB_RECURSE JAR_SOURCES CONFIGURE_DEPENDS spark/src/* spark/shims/* spark/resources/*)
add_custom_target(jar ALL)
foreach(release 4.1.4 4.2.1 4.3.0)
  string(REGEX REPLACE "\\.[0-9]+$" "" minor ${release})
  set(jar_file ${JAR_BUILD}/${minor}/winnow-spark-${minor}.jar)
  # The terminal makes them take turns, as two Mavens would download into one repository.
  add_custom_command(
    OUTPUT ${jar_file}
    COMMAND ${MAVEN} --batch-mode --quiet --file ${CMAKE_SOURCE_DIR}/spark/pom.xml package
            -Drevision=${PROJECT_VERSION} -Dspark.version=${release} -Dspark.minor=${minor} -Dwinnow.build=${JAR_BUILD}
            -Dwinnow.strict=$<IF:$<BOOL:${WINNOW_WERROR}>,true,false>
    DEPENDS winnow_jni spark/pom.xml ${JAR_SOURCES} ${OTHER_LIBRARIES}
    USES_TERMINAL VERBATIM)
  add_custom_target(jar-${minor} DEPENDS ${jar_file})
  add_dependencies(jar jar-${minor})
  install(FILES ${jar_file} DESTINATION winnow)
endforeach()
