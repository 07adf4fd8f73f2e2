AC_PREREQ([2.69])
AC_INIT([Firebreak], [0.3.0], [], [firebreak])
AC_CONFIG_SRCDIR([common/memory/heap.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT
PKG_PROG_PKG_CONFIG

AS_IF([test "$enable_static" = no],
    [AC_MSG_ERROR([the program links the static library, so it cannot be disabled])])

dnl What the library needs. Before 0.8, XXH3 gave other hashes than those that stores hold.
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.35])
PKG_CHECK_MODULES([SETTINGS], [yaml-0.1 libutf8proc])
PKG_CHECK_EXISTS([libxxhash >= 0.8], [],
    [AC_MSG_ERROR([xxHash 0.8 is missing (Debian: libxxhash-dev)])])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing (Debian: uthash-dev)])])

AC_ARG_WITH([jemalloc], [AS_HELP_STRING([--without-jemalloc], [leave out the jemalloc backend])])
AS_IF([test "$with_jemalloc" != no], [
    PKG_CHECK_MODULES([JEMALLOC], [jemalloc >= 5], [],
        [AC_MSG_ERROR([jemalloc 5 is missing (Debian: libjemalloc-dev); or use --without-jemalloc])])
    AC_DEFINE([HAVE_JEMALLOC], [1], [Whether there is a jemalloc backend.])])

dnl Without Valgrind's header the pool works as ever, but Valgrind cannot see into it.
AC_CHECK_HEADERS([valgrind/memcheck.h])

dnl What the program needs besides.
PKG_CHECK_MODULES([PROGRAM], [libuv >= 1.43 libtelnet libsodium libcrypt libedit libpng libmd
    jansson >= 2.14 libmicrohttpd >= 0.9.71])

dnl Debian's libcsv and wslay come with no file for pkg-config.
AC_CHECK_LIB([csv], [csv_parse], [PROGRAM_LIBS="$PROGRAM_LIBS -lcsv"],
    [AC_MSG_ERROR([libcsv is missing (Debian: libcsv-dev)])])
AC_CHECK_LIB([wslay], [wslay_event_recv], [PROGRAM_LIBS="$PROGRAM_LIBS -lwslay"],
    [AC_MSG_ERROR([wslay is missing (Debian: libwslay-dev)])])

PKG_CHECK_MODULES([CHECK], [check >= 0.13], [have_check=yes],
    [have_check=no; AC_MSG_WARN([Check is missing, so `make check' will run no tests])])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

dnl Intel's Skylake family decodes a jump slowly if it touches a 32-byte boundary, which costs the
dnl pool's short paths a fifth of their speed.
AC_MSG_CHECKING([whether the assembler can align jumps])
ALIGN_JUMPS=-Wa,-mbranches-within-32B-boundaries
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS $ALIGN_JUMPS"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); ALIGN_JUMPS=])
CFLAGS=$saved_CFLAGS
AC_SUBST([ALIGN_JUMPS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings fail the build])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([sanitizer],
    [AS_HELP_STRING([--enable-sanitizer=LIST], [build with -fsanitize=LIST])],
    [SANITIZER="-fsanitize=$enableval -fno-sanitize-recover=all -fno-omit-frame-pointer"])

dnl The coverage profile is written only when test/fuzz/handlers.py asks for it.
AC_ARG_ENABLE([fuzzers],
    [AS_HELP_STRING([--enable-fuzzers], [instrument for `make fuzzers'; needs CC=clang])],
    [SANITIZER="-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
     SANITIZER="$SANITIZER -fno-omit-frame-pointer"
     SANITIZER="$SANITIZER -fprofile-instr-generate=/dev/null -fcoverage-mapping"])
AC_SUBST([SANITIZER])

AC_CONFIG_FILES([Makefile firebreak.pc:common/firebreak.pc.in])
AC_OUTPUT
