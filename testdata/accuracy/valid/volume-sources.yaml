# The sources of volumes that few manifests use.
apiVersion: v1
kind: PersistentVolume
metadata: {name: aws}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  awsElasticBlockStore: {volumeID: vol-1, fsType: ext4, partition: 1, readOnly: true}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azure-disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  azureDisk: {diskName: disk, diskURI: "https://example.com/disk.vhd", cachingMode: None, kind: Shared}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azure-file}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  azureFile: {secretName: key, shareName: share, secretNamespace: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: cephfs}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  cephfs: {monitors: ["192.0.2.1:6789"], path: /shop, user: shop, secretRef: {name: key, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: cinder}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  cinder: {volumeID: disk, fsType: ext4, secretRef: {name: key, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: csi}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: disk, controllerPublishSecretRef: {name: key, namespace: shop}, nodePublishSecretRef: {name: key, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: fc}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  fc: {wwids: ["3600508b4"], fsType: ext4}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: flex}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  flexVolume: {driver: example/disk, options: {size: large}, secretRef: {name: key, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: gce}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  gcePersistentDisk: {pdName: disk, partition: 1, fsType: ext4}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: glusterfs}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  glusterfs: {endpoints: gluster, path: shop, endpointsNamespace: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: host-path}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /srv/shop, type: Directory}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: iscsi}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 1, initiatorName: "iqn.2001-04.com.example:node", chapAuthSession: true, secretRef: {name: key, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [node-1]}]}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: nfs}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  nfs: {server: files.example.com, path: /shop}
  mountOptions: [hard]
  claimRef: {name: data, namespace: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: rbd}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  rbd: {monitors: ["192.0.2.1:6789"], image: disk, pool: shop, secretRef: {name: key, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: vsphere}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  vsphereVolume: {volumePath: "[store] disk.vmdk"}
---
apiVersion: v1
kind: Pod
metadata: {name: old-volumes}
spec:
  containers: [{name: app, image: app}]
  volumes:
    - {name: azure, azureFile: {secretName: key, shareName: share}}
    - {name: ceph, cephfs: {monitors: ["192.0.2.1:6789"], secretRef: {name: key}}}
    - {name: cinder, cinder: {volumeID: disk, secretRef: {name: key}}}
    - {name: flex, flexVolume: {driver: example/disk, options: {size: large}}}
    - {name: flocker, flocker: {datasetName: shop}}
    - {name: gce, gcePersistentDisk: {pdName: disk, partition: 1}}
    - {name: git, gitRepo: {repository: "https://example.com/shop.git", directory: shop}}
    - {name: gluster, glusterfs: {endpoints: gluster, path: shop}}
    - {name: photon, photonPersistentDisk: {pdID: disk}}
    - {name: portworx, portworxVolume: {volumeID: disk}}
    - {name: quobyte, quobyte: {registry: "registry.example.com:7861", volume: shop, tenant: shop}}
    - {name: rbd, rbd: {monitors: ["192.0.2.1:6789"], image: disk}}
    - {name: scaleio, scaleIO: {gateway: "https://example.com", system: shop, volumeName: disk, secretRef: {name: key}}}
    - {name: storageos, storageos: {volumeName: disk, volumeNamespace: shop, secretRef: {name: key}}}
    - {name: vsphere, vsphereVolume: {volumePath: "[store] disk.vmdk"}}
    - {name: key, secret: {secretName: key, defaultMode: 256, optional: true}}
    - name: all
      projected:
        defaultMode: 256
        sources:
          - secret: {name: key, items: [{key: token, path: token, mode: 256}]}
          - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
