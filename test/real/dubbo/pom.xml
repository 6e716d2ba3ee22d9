<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of each Dubbo release that is tested, one profile for each. scripts/install-real.sh copies them to .cache. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rpc2mcp</groupId>
  <artifactId>dubbo-releases</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <protobuf.version>3.25.5</protobuf.version>
  </properties>

  <profiles>
    <profile>
      <id>2.7</id>
      <properties>
        <dubbo.version>2.7.23</dubbo.version>
        <nacos.version>2.1.2</nacos.version>
      </properties>
    </profile>
    <profile>
      <id>3.2</id>
      <properties>
        <dubbo.version>3.2.19</dubbo.version>
        <nacos.version>2.2.4</nacos.version>
      </properties>
    </profile>
    <profile>
      <id>3.3</id>
      <properties>
        <dubbo.version>3.3.7</dubbo.version>
        <nacos.version>2.5.1</nacos.version>
        <!-- Its metadata service on Triple does not load with protobuf 3. -->
        <protobuf.version>4.35.0</protobuf.version>
      </properties>
    </profile>
  </profiles>

  <dependencies>
    <dependency>
      <groupId>org.apache.dubbo</groupId>
      <artifactId>dubbo</artifactId>
      <version>${dubbo.version}</version>
    </dependency>
    <!-- The clients of the two registries. -->
    <dependency>
      <groupId>org.apache.curator</groupId>
      <artifactId>curator-x-discovery</artifactId>
      <version>5.1.0</version>
    </dependency>
    <dependency>
      <groupId>org.apache.zookeeper</groupId>
      <artifactId>zookeeper</artifactId>
      <version>3.8.4</version>
      <exclusions>
        <exclusion>
          <groupId>io.netty</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>ch.qos.logback</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.alibaba.nacos</groupId>
      <artifactId>nacos-client</artifactId>
      <version>${nacos.version}</version>
    </dependency>
    <!-- Triple wraps the arguments of a Java interface in protobuf. -->
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java</artifactId>
      <version>${protobuf.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
    <dependency>
      <groupId>org.projectlombok</groupId>
      <artifactId>lombok</artifactId>
      <version>1.18.38</version>
    </dependency>
  </dependencies>
</project>
