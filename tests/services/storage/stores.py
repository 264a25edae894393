"""An empty bucket, container or folder in each store, which tests also see without Serac."""

import json
from dataclasses import replace
from urllib.parse import quote, urlsplit

from tests.services.harness.processes import fresh_name, http

OBJECT_STORES = ["s3", "azure", "gcs"]
ALL_STORES = [*OBJECT_STORES, "hdfs"]


class S3Store:
    kind = "s3"

    def __init__(self, minio):
        self.service = minio
        self.bucket = minio.new_bucket()
        self.root = f"s3://{self.bucket}"
        self.origin = minio.endpoint
        self.boto = minio.client()

    def settings(self, origin):
        return replace(self.service, endpoint=origin).properties()

    def pyiceberg_settings(self):
        return self.service.properties()

    def sizes(self):
        pages = self.boto.get_paginator("list_objects_v2").paginate(Bucket=self.bucket)
        return {item["Key"]: item["Size"] for page in pages for item in page.get("Contents", [])}

    def put(self, key, content):
        self.boto.put_object(Bucket=self.bucket, Key=key, Body=content)

    def unfinished_uploads(self):
        return self.boto.list_multipart_uploads(Bucket=self.bucket).get("Uploads", [])


class AzureStore:
    kind = "azure"

    def __init__(self, azurite):
        self.service = azurite
        self.bucket = azurite.new_container()
        self.root = f"abfss://{self.bucket}@{azurite.account}.dfs.core.windows.net"
        self.origin = azurite.endpoint.removesuffix(f"/{azurite.account}")
        self.container = azurite.client().get_container_client(self.bucket)

    def settings(self, origin):
        return replace(self.service, endpoint=f"{origin}/{self.service.account}").properties()

    def pyiceberg_settings(self):
        settings = {"account-name": self.service.account, "account-key": self.service.key}
        for service in ("blob", "dfs"):
            settings[f"{service}-storage-authority"] = urlsplit(self.origin).netloc
            settings[f"{service}-storage-scheme"] = "http"
        return {f"adls.{name}": value for name, value in settings.items()}

    def sizes(self):
        return {blob.name: blob.size for blob in self.container.list_blobs()}

    def put(self, key, content):
        self.container.upload_blob(key, content, overwrite=True)

    def unfinished_uploads(self):
        blobs = self.container.list_blobs(include=["uncommittedblobs"])
        return sorted({blob.name for blob in blobs} - set(self.sizes()))


class GcsStore:
    kind = "gcs"

    def __init__(self, gcs):
        self.service = gcs
        self.bucket = gcs.new_bucket()
        self.root = f"gs://{self.bucket}"
        self.origin = gcs.endpoint

    def settings(self, origin):
        return replace(self.service, endpoint=origin).properties()

    def pyiceberg_settings(self):
        return self.service.properties()

    def sizes(self):
        page = json.loads(http(f"{self.origin}/storage/v1/b/{self.bucket}/o?maxResults=100000"))
        return {item["name"]: int(item["size"]) for item in page.get("items", [])}

    def put(self, key, content):
        query = f"uploadType=media&name={quote(key, safe='')}"
        url = f"{self.origin}/upload/storage/v1/b/{self.bucket}/o?{query}"
        http(url, content, {"Content-Type": "application/octet-stream"})


class HdfsStore:
    """It looks through Hadoop's own client, and so over RPC."""

    kind = "hdfs"

    def __init__(self, hdfs, spark):
        self.service = hdfs
        self.bucket = fresh_name("folder")
        self.root = f"{hdfs.uri}/{self.bucket}"
        self.origin = f"http://{hdfs.http_address}"
        self.path = spark.session._jvm.org.apache.hadoop.fs.Path
        self.files = self.path(self.root).getFileSystem(spark.session._jsc.hadoopConfiguration())
        self.files.mkdirs(self.path(self.root))

    def settings(self, origin):
        return self.service.properties() | {"hdfs.webhdfs.endpoint": origin}

    def sizes(self):
        sizes = {}
        found = self.files.listFiles(self.path(self.root), True)
        while found.hasNext():
            status = found.next()
            sizes[status.getPath().toString().removeprefix(f"{self.root}/")] = status.getLen()
        return sizes

    def put(self, key, content):
        stream = self.files.create(self.path(f"{self.root}/{key}"))
        stream.write(content)
        stream.close()
