<?xml version="1.0" encoding="iso-8859-1"?>
<!-- The urn of a cafe cools down. -->
<sspaceex xmlns="http://www-verimag.imag.fr/xml-namespaces/sspaceex" version="0.2" math="SpaceEx">
  <component id="urn">
    <param name="x" type="real" local="false" d1="1" d2="1" dynamics="any" />
    <location id="1" name="cooling">
      <invariant>4 &lt;= x</invariant>
      <flow>x' == 1 - 2 * 1</flow>
    </location>
    <transition source="1" target="1"><assignment>x := 9</assignment></transition>
  </component>
</sspaceex>
