<!-- The libraries of the two Olingo servers. scripts/install-real.sh copies them to .cache/olingo. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rpc2mcp.test</groupId>
  <artifactId>olingo</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.olingo</groupId>
      <artifactId>olingo-odata2-core</artifactId>
      <version>2.0.13</version>
    </dependency>
    <dependency>
      <groupId>org.apache.olingo</groupId>
      <artifactId>odata-server-core</artifactId>
      <version>4.10.0</version>
    </dependency>
    <!-- Only for its reader of CSDL. -->
    <dependency>
      <groupId>org.apache.olingo</groupId>
      <artifactId>odata-server-core-ext</artifactId>
      <version>4.10.0</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>javax.servlet</groupId>
      <artifactId>javax.servlet-api</artifactId>
      <version>3.1.0</version>
    </dependency>
  </dependencies>
</project>
