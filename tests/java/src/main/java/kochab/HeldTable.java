package kochab;

import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * One table's metadata, held in a field. A commit that Java could not load again fails at once,
 * where a real catalog would store it and then retry the load for over a minute.
 */
final class HeldTable implements TableOperations {
  private TableMetadata current;

  /** A null {@code current} is a table that does not exist yet. */
  HeldTable(TableMetadata current) {
    this.current = current;
  }

  @Override
  public TableMetadata current() {
    return current;
  }

  @Override
  public TableMetadata refresh() {
    return current;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata metadata) {
    current =
        TableMetadataParser.fromJson(
            metadataFileLocation("next.metadata.json"), TableMetadataParser.toJson(metadata));
  }

  @Override
  public FileIO io() {
    return new InMemoryFileIO();
  }

  @Override
  public String metadataFileLocation(String fileName) {
    return "memory:/" + fileName;
  }

  @Override
  public LocationProvider locationProvider() {
    return LocationProviders.locationsFor(current.location(), current.properties());
  }
}
