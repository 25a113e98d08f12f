# The lists of files come from the folders: see build-aux/list-sources.
include build-aux/sources.am

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src -I$(srcdir) \
	$(REQUIRED_CFLAGS) $(LIBBPF_CFLAGS) $(ELFUTILS_CFLAGS)
AM_CFLAGS = -std=c23 -pthread $(WARNING_CFLAGS) $(WERROR_CFLAGS) $(HARDENING_CFLAGS) $(STATIC_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed $(HARDENING_LDFLAGS)
libraries = $(REQUIRED_LIBS) $(LIBBPF_LIBS) $(ELFUTILS_LIBS) -lm

if NEEDS_STAND_INS
AM_CPPFLAGS += -include base/stand_ins.h
# musl would give each thread 128 KiB.
AM_LDFLAGS += -Wl,-z,stack-size=8388608
endif

# A thin archive only names its objects, so it is quick to write.
ARFLAGS = crT

# The program

bin_PROGRAMS = usetop
usetop_SOURCES = ui/main.c
usetop_LDFLAGS = $(AM_LDFLAGS) $(STATIC_LDFLAGS)
usetop_LDADD = libusetop.a $(libraries)

noinst_LIBRARIES = libusetop.a
libusetop_a_SOURCES = $(library_sources)
# A source that is removed has to leave the archive too.
EXTRA_libusetop_a_DEPENDENCIES = $(srcdir)/build-aux/sources.am

if HAVE_ELFUTILS
libusetop_a_SOURCES += $(elfutils_sources)
endif

dist_man_MANS = $(manual_pages)
EXTRA_DIST = $(bpf_programs) $(other_files)

# The pages keep their folder, so that the README's links work where they are installed.
doc_DATA = README.md NEWS.md
pagesdir = $(docdir)/docs
pages_DATA = $(documentation_pages)
contributingdir = $(pagesdir)/contributing
contributing_DATA = $(contributing_pages)
examplesdir = $(docdir)/examples
examples_DATA = packaging/prometheus/usetop-alerts.yml

bash_completionsdir = $(datadir)/bash-completion/completions
bash_completions_DATA = packaging/completions/bash/usetop
zsh_completionsdir = $(datadir)/zsh/site-functions
zsh_completions_DATA = packaging/completions/zsh/_usetop

# The recorder's service. Only installing knows where the program will be.
systemd_unitdir = $(prefix)/lib/systemd/system
systemd_usersdir = $(prefix)/lib/sysusers.d
systemd_users_DATA = packaging/systemd/usetop.conf
installed_unit = $(DESTDIR)$(systemd_unitdir)/usetop-record.service

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(systemd_unitdir)'
	sed 's|[@]bindir@|$(bindir)|' $(srcdir)/packaging/systemd/usetop-record.service.in \
		>'$(installed_unit)'
	chmod 644 '$(installed_unit)'

uninstall-local:
	rm -f '$(installed_unit)'

# The other folders are shared with other programs.
uninstall-hook:
	for folder in '$(DESTDIR)$(contributingdir)' '$(DESTDIR)$(pagesdir)' \
		'$(DESTDIR)$(examplesdir)' '$(DESTDIR)$(docdir)'; do \
		test ! -d "$$folder" || rmdir --ignore-fail-on-non-empty "$$folder"; \
	done

# The Debian package, built in deb/ from the tarball, which so has to be complete.
.PHONY: deb
deb: dist
	rm -rf deb
	$(MKDIR_P) deb
	tar -xzf $(distdir).tar.gz -C deb
	cp -R deb/$(distdir)/packaging/debian deb/$(distdir)
	cd deb/$(distdir) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --no-sign
	rm -rf deb/$(distdir)

# Renews the page's options, commands and fields. It is committed, so that a cross-build need not
# run the program.
.PHONY: manual
manual: usetop$(EXEEXT)
	$(AM_V_GEN)./usetop manual $(srcdir)/man/usetop.1 >usetop.1.tmp
	$(AM_V_at)mv usetop.1.tmp $(srcdir)/man/usetop.1

terminal_types = ui/tui/terminal/terminal_types.inc
$(terminal_types): $(srcdir)/build-aux/describe-terminals
	$(AM_V_GEN)$(MKDIR_P) $(@D)
	$(AM_V_at)$< >$@.tmp
	$(AM_V_at)mv $@.tmp $@

# The static build carries glibc's tables for UTF-8, and compresses them and the BPF programs.
if STATIC_BUILD
finish_skeleton = $(srcdir)/build-aux/pack-skeleton $*.bpf.o
utf8_types = $(if $(UTF8_TYPES),src/base/utf8_types.zst)
else
finish_skeleton = cat
endif

src/base/utf8_types.zst: $(UTF8_TYPES)
	$(AM_V_GEN)$(MKDIR_P) $(@D)
	$(AM_V_at)zstd -q -f -19 $< -o $@

# BPF programs: DIR/NAME.bpf.c becomes DIR/NAME.skel.h, which declares struct NAME_bpf.

if HAVE_LIBBPF
libusetop_a_SOURCES += $(libbpf_sources)
skeletons = $(bpf_programs:.bpf.c=.skel.h)
endif

# For later CPU versions, clang makes atomic additions that Linux 5.10 refuses.
BPF_CFLAGS = -target bpf -mcpu=v1 -O2 -g -Wall $(WERROR_CFLAGS) -D__TARGET_ARCH_$(BPF_ARCH) \
	-DTARGET_CPU_$(host_cpu) -I$(srcdir)/src -I$(srcdir) $(LIBBPF_CFLAGS) $(BPF_INCLUDES)

# `bpftool gen object` drops the DWARF and keeps the BTF. The pragma exempts the generated code
# from our warnings.
%.skel.h: %.bpf.c
	$(AM_V_GEN)$(MKDIR_P) $(@D)
	$(AM_V_at)$(CLANG) $(BPF_CFLAGS) -MD -MP -MT $@ -MF $*.bpf.d -c $< -o $*.debug.bpf.o
	$(AM_V_at)$(BPFTOOL) gen object $*.bpf.o $*.debug.bpf.o
	$(AM_V_at)echo '#pragma GCC system_header' >$@.tmp
	$(AM_V_at)$(BPFTOOL) gen skeleton $*.bpf.o >$@.plain
	$(AM_V_at)$(finish_skeleton) <$@.plain >>$@.tmp
	$(AM_V_at)rm $@.plain
	$(AM_V_at)mv $@.tmp $@

# Until a first compilation has recorded who includes a skeleton, anybody might.
$(libusetop_a_OBJECTS) $(unit_tests:=.o): | config.h $(skeletons) $(terminal_types) $(utf8_types)
-include $(skeletons:.skel.h=.bpf.d)

CLEANFILES = $(terminal_types) $(utf8_types) \
	$(foreach suffix,.skel.h .bpf.d .bpf.o .bpf.o.zst .debug.bpf.o,$(bpf_programs:.bpf.c=$(suffix)))

# Tests

check_PROGRAMS = $(unit_tests) $(load_programs)
check_LIBRARIES = tests/unit/libsupport.a
tests_unit_libsupport_a_SOURCES = $(unit_support_sources)

unit_archives = tests/unit/libsupport.a libusetop.a
unit_libraries = $(unit_archives) $(libraries) @CMOCKA_LIBS@
unit_ldflags = $(AM_LDFLAGS) $(QUICK_LDFLAGS)

test_environment = USETOP_BUILD='$(abs_builddir)' PYTHONDONTWRITEBYTECODE=1

.PHONY: check-programs check-kernels bench-programs bench compile-flags bpf-compile-flags

# Not `all`, which starts a second make that would race this one for the archive.
check-programs: $(bin_PROGRAMS) $(check_PROGRAMS)

# `make check SUITES="unit cli"` runs only those.
check-local:
	@$(test_environment) python3 $(srcdir)/tests/run.py $(SUITES)

# Boots other kernels under QEMU. It needs the group `kernels` of build-aux/packages.
check-kernels: $(bin_PROGRAMS) $(load_programs)
	@$(test_environment) python3 $(srcdir)/tests/run.py kernels

# A libFuzzer target, in the tree that tests/fuzz/run.sh configures.
tests/fuzz/fuzz_%: tests/fuzz/fuzz_%.c tests/fuzz/target.h $(unit_archives)
	$(AM_V_CCLD)$(MKDIR_P) $(@D)
	$(AM_V_at)$(COMPILE) -fsanitize=fuzzer $(unit_ldflags) -o $@ $< $(unit_archives) $(libraries)

bench-programs: $(bin_PROGRAMS) $(load_programs)

# `make bench BENCH="--seconds 3 crowd"` passes arguments; BENCH=--help lists them.
bench: bench-programs
	@$(test_environment) PYTHONPATH=$(srcdir)/tests /usr/bin/python3 -m bench $(BENCH)

# What a linter needs in order to read the sources.
compile-flags:
	@echo $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -std=c23 $(WARNING_CFLAGS)
bpf-compile-flags:
	@echo $(BPF_CFLAGS)
