#!/usr/bin/env bash
# Usage: debs.sh BUILD_FOLDER OUTPUT_FOLDER
# Makes a Debian package of each install component. DEBFULLNAME and DEBEMAIL name the maintainer.
# shellcheck source=packaging/common.sh
source "$(dirname -- "$0")/common.sh"

templates=$source_dir/packaging/debian
maintainer="${DEBFULLNAME:-perfport} <${DEBEMAIL:-packages@perfport.invalid}>"
declare -A packages=([core]=libperfport1 [compiler]=libperfport-compiler1 [dev]=libperfport-dev
  [tools]=perfport-tools)

cd -- "$work"
mkdir debian
cp -- "$templates"/{copyright,*.lintian-overrides} debian
control=$(<"$templates/control")
echo "${control/@MAINTAINER@/"$maintainer"}" >debian/control
cat >debian/changelog <<END
perfport ($version) unstable; urgency=medium

  * Built from the source of version $version.

 -- $maintainer  $(date -R -u -d "@$SOURCE_DATE_EPOCH")
END

# Whatever plugins the build has. One with no file in debian/plugins gets a plain description.
install_into "$work/whole"
shopt -s nullglob
for file in whole/lib/perfport/plugins/*.so; do
  plugin=$(basename -- "$file" .so)
  packages[plugin-$plugin]=perfport-plugin-${plugin//_/-}
  details=$templates/plugins/$plugin
  [[ -f $details ]] || details=$templates/plugins/other
  cat - "$details" <<END | sed "s/@NAME@/$plugin/g" >>debian/control

Package: ${packages[plugin-$plugin]}
Architecture: any
Depends: libperfport1, \${shlibs:Depends}
Provides: perfport-plugin
END
done

if [[ -e whole/lib/libperfport-mpi.so ]]; then
  packages+=([mpi]=libperfport-mpi1 [mpi-dev]=libperfport-mpi-dev [mpi-tools]=perfport-mpi-tools)
  cat -- "$templates/mpi" >>debian/control
fi

for component in "${!packages[@]}"; do
  install_into "$work/debian/${packages[$component]}/usr" --component "$component"
done
left_out=$(comm -23 <(find whole ! -type d -printf '%P\n' | sort) \
  <(find debian/*/usr ! -type d -printf '%P\n' | sort))
[[ -z $left_out ]] || fail "no package has these files; give their install() a COMPONENT: $left_out"

copy_embedded_notices debian/libperfport1/usr/share/doc/libperfport1/third-party
copy_manual debian/perfport-tools/usr/share/doc/perfport-tools

# The packages belong to root without our being root.
export DH_QUIET=1 DEB_RULES_REQUIRES_ROOT=no
dh_installdocs
dh_installchangelogs
dh_lintian
dh_compress --exclude=.md
dh_fixperms
dh_strip --no-automatic-dbgsym
dh_makeshlibs
dh_shlibdeps
dh_installdeb
dh_gencontrol
dh_md5sums
refuse_build_paths debian/*/usr
mkdir made
dh_builddeb --destdir=made >/dev/null
for file in made/*.deb; do
  mv -- "$file" "$output"
  echo "$output/${file#made/}"
done
