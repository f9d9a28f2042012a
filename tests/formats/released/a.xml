<?xml version="1.0" encoding="UTF-8"?>
<dataset>
<name>limner</name>
<images>
  <image file="a.jpg" width="160" height="120">
    <box top="20" left="32" width="77" height="75" detection_score="0.875">
      <part name="00" x="32" y="33"/>
      <part name="01" x="32" y="43"/>
      <part name="02" x="33" y="54"/>
      <part name="03" x="35" y="63"/>
      <part name="04" x="39" y="73"/>
      <part name="05" x="45" y="80"/>
      <part name="06" x="53" y="87"/>
      <part name="07" x="61" y="92"/>
      <part name="08" x="70" y="94"/>
      <part name="09" x="79" y="92"/>
      <part name="10" x="87" y="87"/>
      <part name="11" x="95" y="80"/>
      <part name="12" x="101" y="73"/>
      <part name="13" x="105" y="63"/>
      <part name="14" x="107" y="54"/>
      <part name="15" x="108" y="43"/>
      <part name="16" x="108" y="33"/>
      <part name="17" x="39" y="26"/>
      <part name="18" x="44" y="21"/>
      <part name="19" x="50" y="20"/>
      <part name="20" x="57" y="21"/>
      <part name="21" x="64" y="24"/>
      <part name="22" x="76" y="24"/>
      <part name="23" x="83" y="21"/>
      <part name="24" x="90" y="20"/>
      <part name="25" x="96" y="21"/>
      <part name="26" x="101" y="26"/>
      <part name="27" x="70" y="32"/>
      <part name="28" x="70" y="38"/>
      <part name="29" x="70" y="45"/>
      <part name="30" x="70" y="51"/>
      <part name="31" x="62" y="56"/>
      <part name="32" x="66" y="57"/>
      <part name="33" x="70" y="58"/>
      <part name="34" x="74" y="57"/>
      <part name="35" x="78" y="56"/>
      <part name="36" x="47" y="33"/>
      <part name="37" x="51" y="30"/>
      <part name="38" x="56" y="30"/>
      <part name="39" x="60" y="34"/>
      <part name="40" x="55" y="34"/>
      <part name="41" x="50" y="34"/>
      <part name="42" x="80" y="34"/>
      <part name="43" x="84" y="30"/>
      <part name="44" x="89" y="30"/>
      <part name="45" x="93" y="33"/>
      <part name="46" x="90" y="34"/>
      <part name="47" x="85" y="34"/>
      <part name="48" x="55" y="68"/>
      <part name="49" x="61" y="66"/>
      <part name="50" x="66" y="65"/>
      <part name="51" x="70" y="66"/>
      <part name="52" x="74" y="65"/>
      <part name="53" x="79" y="66"/>
      <part name="54" x="85" y="68"/>
      <part name="55" x="80" y="73"/>
      <part name="56" x="74" y="76"/>
      <part name="57" x="70" y="76"/>
      <part name="58" x="66" y="76"/>
      <part name="59" x="60" y="73"/>
      <part name="60" x="57" y="68"/>
      <part name="61" x="66" y="68"/>
      <part name="62" x="70" y="68"/>
      <part name="63" x="74" y="68"/>
      <part name="64" x="83" y="68"/>
      <part name="65" x="74" y="71"/>
      <part name="66" x="70" y="71"/>
      <part name="67" x="66" y="71"/>
    </box>
  </image>
</images>
</dataset>
