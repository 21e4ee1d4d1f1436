# Every target sets up what it needs under build/.

PYTHON ?= python3
VENV := $(CURDIR)/build/venv
export PATH := $(VENV)/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/python
# The tests start hundreds of Python processes. Each module is compiled once, when it is first imported.
unexport PYTHONDONTWRITEBYTECODE
export PYTHONPYCACHEPREFIX := $(CURDIR)/build/pycache

# With ccache, a new clone on a machine that has built before compiles only what has changed. CI gets it from conda-forge.
OWN_CCACHE := $(and $(CI),$(shell command -v micromamba),$(CURDIR)/build/ccache/bin/ccache)
CCACHE := $(or $(OWN_CCACHE),$(shell command -v ccache))
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export CCACHE_DEPEND := 1
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime

CONFIGURE := $(VENV)/bin/cmake -S . -G Ninja --log-level=WARNING -DPython_EXECUTABLE=$(VENV)/bin/python \
  -DCMAKE_C_COMPILER_LAUNCHER=$(CCACHE) -DCMAKE_CXX_COMPILER_LAUNCHER=$(CCACHE) \
  -DWINNOW_DOWNLOADS=$(CURDIR)/build/downloads -DWINNOW_TESTS=ON -DWINNOW_WERROR=$(if $(CI),ON,OFF)
SANITIZED := -DWINNOW_EXTENSION=OFF -DWINNOW_SPARK=OFF -DWINNOW_PLAIN_BUILD=$(CURDIR)/build/release
NINJA := $(VENV)/bin/ninja --quiet -j $(shell nproc)
# The tests often wait for a JVM or a server, so there is one more worker than there are cores.
PYTEST := $(VENV)/bin/pytest -q --numprocesses $$(($$(nproc) + 1)) --maxprocesses 4
SANITIZED_TESTS := $(addprefix tests/duckdb/rules/test_,rules.py operators.py windows.py) \
  $(addprefix tests/duckdb/test_,duckdb.py history.py) tests/report/test_explain.py
MAVEN := mvn --batch-mode --quiet --file spark/pom.xml
MAVEN_DEPENDENCY := org.apache.maven.plugins:maven-dependency-plugin:3.8.1
HAS_JAVA := $(and $(shell command -v javac),$(shell command -v mvn))
DUCKDB_VERSION := $(shell sed -n 's/^duckdb==//p' requirements/build.txt)
# The virtual environment has the oldest Spark, which is the one that both connectors support.
LATER_SPARKS := 4.2 4.3
CONNECTORS := build/connectors/delta build/connectors/iceberg
SHORT_SPARK_TESTS := tests/spark/test_spark_differential.py tests/spark/test_spark_versions.py
CLANG ?= clang
ARM := aarch64-linux-gnu
CXX_FILES = $(shell find src tests bench -name '*.cpp' -o -name '*.hpp')

.PHONY: build demo spark spark-demo portable dist wheel test test-clang test-arm test-core test-python test-sanitized test-spark test-later-sparks test-tools test-writers test-iceberg-spark test-install test-portable fuzz mutants lint tidy format bench bench-probe chart clean

build: build/release/build.ninja
	$(NINJA) -C build/release extension
	cp --remove-destination build/release/winnow.duckdb_extension python/winnow/

demo: build build/venv/demo.installed
	$(VENV)/bin/python -m winnow demo --iceberg --delta

spark: build/release/build.ninja
	$(NINJA) -C build/release jar
	cp --remove-destination build/release/spark/*/winnow-spark-*.jar python/winnow/

spark-demo: spark build/venv/spark.installed
	$(VENV)/bin/python -m winnow.spark_demo

# Compiles DuckDB too.
portable: build/portable/build.ninja
	$(NINJA) -C build/portable winnow_loadable_extension
	cp --remove-destination build/portable/extension/winnow/winnow.duckdb_extension build/

# DuckDB takes an extension's name from its file's, up to the first dot.
dist: wheel portable
	gzip --stdout build/winnow.duckdb_extension > dist/winnow.$$(uname -m).duckdb_extension.gz

# The wheel is built from the source package, which shows that nothing is missing there. It gets the oldest manylinux
# tag that this machine's libraries allow.
wheel: build/venv/dist.installed | $(OWN_CCACHE)
	rm -rf dist/duckdb_winnow-* build/wheel && mkdir -p build/wheel/source
	$(VENV)/bin/python -m build --sdist --outdir dist
	tar -xzf dist/duckdb_winnow-*.tar.gz -C build/wheel/source --strip-components=1
	CMAKE_CXX_COMPILER_LAUNCHER=$(CCACHE) $(VENV)/bin/python -m build --wheel --outdir build/wheel build/wheel/source \
	  -Cbuild-dir=$(CURDIR)/build/wheel/objects -Ccmake.define.WINNOW_DOWNLOADS=$(CURDIR)/build/downloads
	$(VENV)/bin/auditwheel repair --wheel-dir dist build/wheel/*.whl
	$(if $(HAS_JAVA),cp build/wheel/objects/spark/*/winnow-spark-*.jar dist/)

# All that the tests install. CI installs nothing else before they have run, so it can't hide what is missing here.
test-tools: build/venv/test.installed build/venv/tools.installed build/pypaimon/early build/dbt/installed \
  $(if $(HAS_JAVA),build/venv/spark.installed $(CONNECTORS) $(LATER_SPARKS:%=build/spark-%/installed))

test: test-core test-python test-sanitized $(if $(HAS_JAVA),test-later-sparks)

test-core: build/sanitize/build.ninja build/threads/build.ninja build/venv/test.installed build/pypaimon/early
	$(NINJA) -C build/release core_tests
	$(NINJA) -C build/sanitize core_tests fuzz
	$(NINJA) -C build/threads core_tests
	build/sanitize/core_tests & \
	  build/release/core_tests && build/threads/core_tests && $(VENV)/bin/python tests/fuzz/run.py; \
	  others=$$?; wait $$! && exit $$others

test-python: build test-tools $(if $(HAS_JAVA),spark)
	$(PYTEST) --dist loadfile --no-loadscope-reorder $(ARGS)

# The versions run side by side, as each mostly keeps one core busy.
test-later-sparks: build spark test-tools
	printf '%s\n' $(LATER_SPARKS) | xargs -P0 -I@ env PYTHONPATH=$(CURDIR)/build/spark-@:$(PYTHONPATH) \
	  $(if $(ARGS),,WINNOW_TEST_SEEDS=5:7) $(VENV)/bin/pytest -q -p no:cacheprovider $(or $(ARGS),$(SHORT_SPARK_TESTS))

# Runs all of Spark's tests on each of its versions.
test-spark:
	$(MAKE) test-python ARGS=tests/spark
	$(MAKE) test-later-sparks ARGS="tests/spark --ignore tests/spark/test_spark_connectors.py"

# Runs the tests of plans and of lifetimes again, on an extension whose DuckDB side has ASan and UBSan. Python has
# neither, so their runtime is loaded first, and Python's own leaks are not reported.
test-sanitized: build/release/build.ninja build/venv/test.installed
	$(NINJA) -C build/release sanitized_extension
	rm -rf build/sanitized && mkdir build/sanitized && cp -r python/winnow build/sanitized/
	cp build/release/sanitized/winnow.duckdb_extension build/sanitized/winnow/
	PYTHONPATH=$(CURDIR)/build/sanitized ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0 \
	  LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	  $(PYTEST) --capture=sys $(or $(ARGS),$(SANITIZED_TESTS))

# Installs old and current releases of Parquet writers, and checks Winnow's answers on their files.
test-writers: build build/venv/test.installed
	$(VENV)/bin/python tests/writers/run.py $(ARGS)

# Has Spark's own Iceberg connector write tables.
test-iceberg-spark: build build/venv/test.installed build/venv/spark.installed build/connectors/iceberg
	$(VENV)/bin/pytest -q -m spark_writer

# Builds everything with Clang, and runs the core's tests and those of plans.
test-clang: build/venv/build.installed build/venv/test.installed
	CC=$(CLANG) CXX=$(subst clang,clang++,$(CLANG)) $(CONFIGURE) -B build/clang -DCMAKE_BUILD_TYPE=Release
	$(NINJA) -C build/clang core_tests extension $(if $(HAS_JAVA),winnow_jni)
	build/clang/core_tests
	rm -rf build/clang/winnow && cp -r python/winnow build/clang/ && cp build/clang/winnow.duckdb_extension build/clang/winnow/
	PYTHONPATH=$(CURDIR)/build/clang $(PYTEST) $(or $(ARGS),$(SANITIZED_TESTS))

# Needs Debian's g++-aarch64-linux-gnu and qemu-user.
test-arm: build/venv/build.installed
	CC=$(ARM)-gcc CXX=$(ARM)-g++ $(CONFIGURE) -B build/arm -DCMAKE_BUILD_TYPE=Release -DCMAKE_SYSTEM_NAME=Linux \
	  -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DWINNOW_EXTENSION=OFF
	$(NINJA) -C build/arm core_tests $(if $(HAS_JAVA),winnow_jni)
	qemu-aarch64 -L /usr/$(ARM) build/arm/core_tests

# Installs the wheel, and builds the committed package once more, as pip does for a user.
test-install: wheel build/venv/test.installed
	$(VENV)/bin/pytest -q -m install

test-portable: portable build/venv/test.installed build/venv/portable.installed
	$(VENV)/bin/pytest -q -m portable

fuzz: build/sanitize/build.ninja build/venv/test.installed build/pypaimon/early
	$(NINJA) -C build/release winnow_codecs
	$(NINJA) -C build/sanitize fuzz
	$(VENV)/bin/python tests/fuzz/run.py --seconds 600 $(ARGS)

mutants: build/release/build.ninja
	$(NINJA) -C build/release winnow_core winnow_codecs
	$(VENV)/bin/python tests/mutants/run.py $(ARGS)

lint: tidy $(addprefix build/venv/,$(addsuffix .installed,lint test tools bench spark))
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy
	$(VENV)/bin/check-jsonschema --quiet --builtin-schema vendor.github-workflows .github/workflows/*.yml
	@$(VENV)/bin/clang-format --dry-run --Werror $(CXX_FILES)
	$(if $(HAS_JAVA),$(MAVEN) spotless:check)

tidy: build/release/build.ninja build/tidy/installed
	build/tidy/bin/python cmake/clang_tidy.py build/release

format: build/venv/lint.installed
	$(VENV)/bin/ruff format .
	$(VENV)/bin/ruff check --fix .
	@$(VENV)/bin/clang-format -i $(CXX_FILES)
	$(if $(HAS_JAVA),$(MAVEN) spotless:apply)

bench: build spark $(addprefix build/venv/,test.installed bench.installed spark.installed) build/polars-1/installed \
  build/duckdb-1/installed $(CONNECTORS) build/comet
	$(NINJA) -C build/release probe_bench
	$(VENV)/bin/python -m bench $(ARGS)

bench-probe: build/release/build.ninja
	$(NINJA) -C build/release probe_bench
	build/release/probe_bench

chart: build/venv/test.installed build/venv/tools.installed
	$(VENV)/bin/python -m bench.chart

clean:
	rm -rf build dist python/winnow/winnow.duckdb_extension python/winnow/*.jar

build/venv/pyvenv.cfg:
	$(PYTHON) -m venv build/venv

build/venv/%.installed: requirements/%.txt | build/venv/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet --no-compile --requirement $<
	touch $@

build/venv/test.installed: requirements/demo.txt

build/pypaimon/early: requirements/pypaimon.txt
	$(PYTHON) -m venv --clear build/pypaimon
	build/pypaimon/bin/pip install --quiet --no-compile --requirement $<
	build/pypaimon/bin/pip install --quiet --no-compile --no-deps --target $@ pypaimon==1.3.2

# It has an environment of its own, so that it can run beside the tests and add nothing to theirs.
build/tidy/installed: requirements/tidy.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement $<
	touch $@

build/connectors/delta: tests/delta/pom.xml
	rm -rf $@
	mvn --batch-mode --quiet --file $< $(MAVEN_DEPENDENCY):copy-dependencies -DoutputDirectory=$(CURDIR)/$@ \
	  -DincludeGroupIds=io.delta,io.unitycatalog

build/comet:
	$(MAVEN) $(MAVEN_DEPENDENCY):copy -DoutputDirectory=$(CURDIR)/$@ \
	  -Dartifact=org.apache.datafusion:comet-spark-spark4.1_2.13:1.2.0

build/connectors/iceberg:
	$(MAVEN) $(MAVEN_DEPENDENCY):copy -DoutputDirectory=$(CURDIR)/$@ \
	  -Dartifact=org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0

$(patsubst %,build/%/installed,polars-1 duckdb-1 $(LATER_SPARKS:%=spark-%)): build/%/installed: requirements/%.txt | build/venv/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet --no-compile --upgrade --target $(@D) --requirement $<
	touch $@

# dbt and mypy want different versions of pathspec.
build/dbt/installed: requirements/dbt.txt requirements/build.txt
	$(PYTHON) -m venv --clear build/dbt
	build/dbt/bin/pip install --quiet --no-compile --requirement $< duckdb==$(DUCKDB_VERSION)
	touch $@

$(CURDIR)/build/ccache/bin/ccache:
	micromamba create --yes --quiet --prefix build/ccache --channel conda-forge ccache=4.14

build/release/build.ninja: build/venv/build.installed | $(OWN_CCACHE)
	$(CONFIGURE) -B build/release -DCMAKE_BUILD_TYPE=Release

build/sanitize/build.ninja: build/venv/build.installed | build/release/build.ninja
	$(CONFIGURE) -B build/sanitize $(SANITIZED) -DCMAKE_CXX_FLAGS='-Og -g1' -DWINNOW_SANITIZE=ON

build/threads/build.ninja: build/venv/build.installed | build/release/build.ninja
	$(CONFIGURE) -B build/threads $(SANITIZED) -DCMAKE_CXX_FLAGS='-O0 -g1' -DWINNOW_SANITIZE_THREADS=ON

# Given no commit, DuckDB would take Winnow's for its own, and compile again after each.
build/portable/build.ninja: | build/release/build.ninja
	mkdir -p build/duckdb
	tar -xzf build/downloads/duckdb-$(DUCKDB_VERSION).tar.gz -C build/duckdb --strip-components=3 --wildcards '*/external/duckdb'
	$(VENV)/bin/cmake -S build/duckdb -B build/portable -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
	  -DDUCKDB_EXTENSION_CONFIGS=$(CURDIR)/extension_config.cmake -DEXTENSION_STATIC_BUILD=ON -DBUILD_UNITTESTS=OFF \
	  -DBUILD_SHELL=OFF -DDUCKDB_EXPLICIT_VERSION=v$(DUCKDB_VERSION) -DPython_EXECUTABLE=$(VENV)/bin/python \
	  -DWINNOW_DOWNLOADS=$(CURDIR)/build/downloads -DGIT_COMMIT_HASH=0000000000
