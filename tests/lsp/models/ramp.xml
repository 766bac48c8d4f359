<?xml version="1.0" encoding="UTF-8"?>
<sspaceex xmlns="http://www-verimag.imag.fr/xml-namespaces/sspaceex" version="0.2" math="SpaceEx">
  <component id="ramp">
    <param name="x" type="real" local="false" d1="1" d2="1" dynamics="any" />
    <location id="1" name="rising">
      <invariant>x &lt;= 5</invariant>
      <flow>x' == 1</flow>
    </location>
  </component>
</sspaceex>
