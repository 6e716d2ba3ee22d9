<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rpc2mcp</groupId>
  <artifactId>cxf</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <properties>
    <cxf>3.6.9</cxf>
  </properties>
  <dependencies>
    <dependency><groupId>org.apache.cxf</groupId><artifactId>cxf-rt-frontend-jaxws</artifactId><version>${cxf}</version></dependency>
    <dependency><groupId>org.apache.cxf</groupId><artifactId>cxf-rt-transports-http-jetty</artifactId><version>${cxf}</version></dependency>
    <dependency>
      <groupId>org.apache.cxf</groupId><artifactId>cxf-rt-ws-security</artifactId><version>${cxf}</version>
      <!-- It asks for a range of versions that Maven Central does not hold whole. CXF then keeps nonces in memory. -->
      <exclusions><exclusion><groupId>org.ehcache</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
  </dependencies>
</project>
