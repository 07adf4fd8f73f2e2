# What is installed beside the program and the library.
worlddir = $(pkgdatadir)/maps
completiondir = $(datadir)/bash-completion/completions
pkgconfigdir = $(libdir)/pkgconfig
unitdir = $(prefix)/lib/systemd/system

dist_completion_DATA = data/completion/firebreak
pkgconfig_DATA = firebreak.pc
unit_DATA = data/firebreak.service
man_MANS = data/firebreak.1 data/firebreak.yaml.5
noinst_DATA = data/firebreak.yaml
CLEANFILES = $(unit_DATA) $(man_MANS) $(noinst_DATA)
EXTRA_DIST += data/firebreak.1.in data/firebreak.service.in data/firebreak.yaml.5.in \
	firebreak.yaml maps

# The installed world's path is compiled in, and configuring again may change it.
server/config_world.$(OBJEXT): Makefile

# configure cannot fill these in, as it leaves each folder in terms of ${prefix}.
FILL_IN = $(AM_V_GEN)$(MKDIR_P) data && sed -e 's|@bindir[@]|$(bindir)|g' \
	-e 's|@sysconfdir[@]|$(sysconfdir)|g' -e 's|@worlddir[@]|$(worlddir)|g' \
	-e 's|@docdir[@]|$(docdir)|g' -e 's|@VERSION[@]|$(VERSION)|g' $(srcdir)/$@.in >$@
data/firebreak.1: data/firebreak.1.in Makefile
	$(FILL_IN)
data/firebreak.service: data/firebreak.service.in Makefile
	$(FILL_IN)
data/firebreak.yaml.5: data/firebreak.yaml.5.in Makefile
	$(FILL_IN)

# The source tree's config keeps the world and the state beside itself, which /etc cannot.
data/firebreak.yaml: firebreak.yaml Makefile
	$(AM_V_GEN)$(MKDIR_P) data && sed -e 's|^  path: maps  *|  path: $(worlddir)  |' \
		-e 's|^state: state  *|# state: ~/.local/state/firebreak  |' $(srcdir)/firebreak.yaml >$@

# A config that the operator has edited is neither replaced nor removed.
installed_config = $(DESTDIR)$(sysconfdir)/firebreak.yaml

install-data-local: data/firebreak.yaml
	$(MKDIR_P) "$(DESTDIR)$(sysconfdir)"
	test -e "$(installed_config)" || $(INSTALL_DATA) data/firebreak.yaml "$(installed_config)"
	(cd $(srcdir)/maps && find . -type f) | while read -r file; do \
		$(INSTALL_DATA) -D "$(srcdir)/maps/$$file" "$(DESTDIR)$(worlddir)/$$file" || exit; \
	done
	$(MKDIR_P) "$(DESTDIR)$(docdir)/images"
	$(INSTALL_DATA) $(srcdir)/docs/*.md "$(DESTDIR)$(docdir)"
	$(INSTALL_DATA) $(srcdir)/docs/images/* "$(DESTDIR)$(docdir)/images"

uninstall-local: data/firebreak.yaml
	if cmp -s data/firebreak.yaml "$(installed_config)"; then rm "$(installed_config)"; fi
	(cd $(srcdir)/maps && find . -type f) | while read -r file; do \
		rm -f "$(DESTDIR)$(worlddir)/$$file"; \
	done
	(cd $(srcdir)/docs && find . -type f) | while read -r file; do \
		rm -f "$(DESTDIR)$(docdir)/$$file"; \
	done
