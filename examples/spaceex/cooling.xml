<?xml version="1.0" encoding="UTF-8"?>
<sspaceex xmlns="http://www-verimag.imag.fr/xml-namespaces/sspaceex" version="0.2" math="SpaceEx">
  <component id="part">
    <note>A part that cools exponentially towards 20 degrees, until it is packed.</note>
    <param name="heat" type="real" local="false" dynamics="any"/>
    <param name="pack" type="label" local="false"/>
    <location id="1" name="cooling">
      <flow>heat' == 0.1 * (20 - heat)</flow>
    </location>
    <location id="2" name="packed">
      <flow>heat' == 0</flow>
    </location>
    <transition source="1" target="2">
      <label>pack</label>
    </transition>
    <transition source="2" target="2">
      <label>pack</label>
    </transition>
  </component>
  <component id="timer">
    <param name="t" type="real" local="true" dynamics="any"/>
    <param name="delay" type="real" local="false" dynamics="const"/>
    <param name="ring" type="label" local="false"/>
    <location id="1" name="running">
      <invariant>t &lt;= delay</invariant>
      <flow>t' == 1</flow>
    </location>
    <transition source="1" target="1">
      <label>ring</label>
      <guard>t &gt;= delay</guard>
      <assignment>t := 0</assignment>
    </transition>
  </component>
  <component id="line">
    <param name="heat" type="real" local="false" dynamics="any"/>
    <param name="delay" type="real" local="false" dynamics="const"/>
    <param name="pack" type="label" local="true"/>
    <bind component="part" as="casting">
      <map key="heat">heat</map>
      <map key="pack">pack</map>
    </bind>
    <bind component="timer" as="belt">
      <map key="delay">delay</map>
      <map key="ring">pack</map>
    </bind>
  </component>
</sspaceex>
